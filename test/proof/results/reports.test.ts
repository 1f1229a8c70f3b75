import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readCargo } from '../../../src/proof/results/formats/cargo.ts';
import { readGo } from '../../../src/proof/results/formats/go.ts';
import { readJest } from '../../../src/proof/results/formats/jest.ts';
import { readJunit } from '../../../src/proof/results/formats/junit.ts';
import { readLines } from '../../../src/proof/results/formats/lines.ts';
import { readTap } from '../../../src/proof/results/formats/tap.ts';
import { BadReport } from '../../../src/proof/results/results.ts';
import { Sources } from '../../../src/proof/results/sources.ts';
import { project } from './support.ts';

const XML = `<?xml version="1.0"?>
<testsuites><testsuite name="Cart">
<testcase classname="Shop.CartTest" name="adds &amp; &lt;keeps&gt;"><system-out><![CDATA[<failure/>]]></system-out></testcase>
<testcase classname="Shop.CartTest" name="totals"><failure message="1 is not 2"/></testcase>
<testcase classname="Shop.CartTest" name="empties"><error type="TypeError">boom</error></testcase>
<testcase classname="Shop.CartTest" name="ships"><skipped/></testcase>
</testsuite></testsuites>
`;
const TAP = `TAP version 14
# Subtest: cart
    ok 1 - adds
    not ok 2 - totals
    not ok 3 - empties
      ---
      name: TypeError
      ...
    ok 4 - ships # SKIP later
    1..4
not ok 1 - cart
ok 2
1..2
`;

describe('`report`', () => {
  const read = (text) =>
    project({ given: text, 'tests/CartTest.php': '' }).run('mkdir out; cp given out/r', { report: 'out/*' });

  test.for([
    ['as it is', (text) => text],
    ['with a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ] as const)('reads JUnit XML and TAP, %s', async ([, saved]) => {
    expect((await read(saved(XML))).lines).toEqual(
      ['adds & <keeps>: passed', 'empties: crash', 'ships: skipped', 'totals: assertion'].map(
        (line) => `tests/CartTest.php: Shop.CartTest > ${line}`,
      ),
    );
    expect((await read(saved(TAP))).lines).toEqual(
      [
        'cart > adds: passed',
        'cart > empties: crash',
        'cart > ships: skipped',
        'cart > totals: assertion',
        'test 2: passed',
      ].map((line) => `undefined: ${line}`),
    );
  });

  test('reads what real runners write, from several files', async () => {
    const shop = project({ 'a.test.js': "require('node:test').test('adds', () => {});" });
    const command = 'node --test --test-reporter=junit > a.out; node --test --test-reporter=tap > b.out';
    const { tests } = await shop.run(command, { report: '*.out' });
    expect(tests.map(({ name, status }) => [name.split(' > ').at(-1), status])).toEqual(
      Array(2).fill(['adds', 'passed']),
    );
  });

  test.for([
    ['empty', '', 'stops short'],
    ['cut-off XML', XML.slice(0, 200), 'is cut off'],
    ['cut-off TAP', '1..2\nok 1\n', 'stops short'],
    ['TAP with no plan', 'ok 1\n', 'stops short'],
    ['TAP that bails out', '1..1\nok 1\nBail out! no database\n', 'no database'],
    ['other XML', '<coverage/>', 'not JUnit XML'],
    ['other text', 'All good!\n', 'neither JUnit XML nor TAP'],
  ])('%s is not a pass', async ([, text, message]) => {
    const { results } = await read(text);
    expect(results).toEqual({ kind: 'unreadable', message: expect.stringMatching(`^The report out/r .*${message}`) });
  });

  test.for([
    ['missing', {}, 'wrote no report at r.xml. Have it'],
    ['stale', { 'r.xml': XML }, 'from an earlier run'],
  ] as const)('a %s report is not a pass', async ([, files, message]) => {
    const { results } = await project(files).run('true', { report: 'r.xml' });
    expect(results).toEqual({ kind: 'unreadable', message: expect.stringContaining(message) });
  });

  test('a huge report is refused unread', async () => {
    const shop = project({ big: '' });
    truncateSync(join(shop.checkout, 'big'), 2 ** 32);
    const { results } = await shop.run('mv big r.xml', { report: 'r.xml' });
    expect(results).toEqual({ kind: 'unreadable', message: expect.stringContaining('over the limit of 64 MB') });
  });
});

const json = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
const entities = (text) => text.replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
const FORMATS = {
  lines: [readLines, (tests) => json([...tests, 'end'])],
  jest: [
    readJest,
    (tests) => {
      const assertionResults = tests.map(({ name, status }) => ({ ancestorTitles: [], title: name, status }));
      return json([{ testResults: [{ name: 'a.js', status: 'passed', message: '', assertionResults }] }]);
    },
  ],
  go: [
    readGo,
    (tests) =>
      json([
        ...tests.flatMap(({ name, status }) => ['run', status.slice(0, 4)].map((Action) => ({ Action, Test: name }))),
        'end',
      ]),
  ],
  cargo: [
    readCargo,
    (tests) => {
      const words = { passed: 'ok', failed: 'FAILED', skipped: 'ignored' };
      const lines = tests.map(({ name, status }) => `test ${name} ... ${words[status]}\n`).join('');
      const failed = tests.map(({ name, status }) => (status === 'failed' ? `    ${name}\n` : '')).join('');
      const end = failed ? `failures:\n${failed}\ntest result: FAILED.` : 'test result: ok.';
      return `     Running tests/a.rs (target/a-0f)\n${lines}\n${end}\n"end"\n`;
    },
  ],
  junit: [
    readJunit,
    (tests) => {
      const inner = { passed: '', failed: '<failure/>', skipped: '<skipped/>' };
      return `<testsuite>${tests.map(({ name, status }) => `<testcase name="${entities(name)}">${inner[status]}</testcase>`).join('')}</testsuite>`;
    },
  ],
  tap: [
    readTap,
    (tests) => {
      const point = ({ name, status }, at) =>
        `${status === 'failed' ? 'not ok' : 'ok'} ${at + 1} - ${name.replace(/[\\#]/g, '\\$&')}${status === 'skipped' ? ' # SKIP' : ''}\n`;
      return `${tests.map(point).join('')}1..${tests.length}\n`;
    },
  ],
};

describe.for(Object.keys(FORMATS))('the reader of %s', (format) => {
  const [reader, write] = FORMATS[format];
  const sources = new Sources(import.meta.dirname);
  const options = { seed: 12, numRuns: 200 };
  const name = fc
    .string({ unit: fc.constantFrom(...'ab é😀<>&"\'\\#/:.{}[]-1'), maxLength: 12 })
    .map((text) => `t${text}t`);
  const tests = fc.uniqueArray(fc.record({ name, status: fc.constantFrom('passed', 'failed', 'skipped') }), {
    minLength: 1,
    selector: ({ name }) => name,
  });

  test('gives back any names and results', () =>
    fc.assert(
      fc.property(tests, (given) => {
        expect(reader(write(given), sources).tests).toMatchObject(given.map((test) => ({ ...test })));
      }),
      options,
    ));

  test('refuses a report that is cut off anywhere', () =>
    fc.assert(
      fc.property(tests, fc.nat(), (given, at) => {
        const text = write(given).trimEnd();
        expect(() => reader(text.slice(0, at % text.length), sources)).toThrow(BadReport);
      }),
      options,
    ));

  test('reads or refuses a damaged report, and never throws anything else', () =>
    fc.assert(
      fc.property(tests, fc.nat(), fc.nat(9), fc.string({ unit: 'binary-ascii' }), (given, at, lost, noise) => {
        const text = write(given);
        const start = at % text.length;
        try {
          expect(reader(text.slice(0, start) + noise + text.slice(start + lost), sources).tests).toBeInstanceOf(Array);
        } catch (error) {
          expect(error).toBeInstanceOf(BadReport);
        }
      }),
      options,
    ));
});
