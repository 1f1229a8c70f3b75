import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { project } from './support.ts';

const BIN = join(import.meta.dirname, '../../../node_modules/.bin');
const scripts = (test, more = {}) => JSON.stringify({ scripts: { test }, ...more });
const NODE = "const { describe, it } = require('node:test'), assert = require('node:assert');";
const suite = (header, wrong) => `${header}
describe('cart', () => {
  it('adds', () => {});
  it('totals', () => { ${wrong}; });
  it('empties', () => { null.items; });
  it.skip('ships', () => {});
});`;
const one = (name, body = '') => `${NODE} it(${name}, () => { ${body} });`;

const RUNNERS = {
  'node:test': { command: 'node --test', header: NODE, wrong: 'assert.equal(1, 2)' },
  vitest: { command: 'vitest run --globals', packages: ['vitest'] },
  jest: { command: 'NODE_OPTIONS=--no-warnings jest', packages: ['jest'] },
  mocha: { command: 'mocha', packages: ['mocha'], wrong: "require('assert').equal(1, 2)" },
  bun: { command: 'bun test', path: [BIN] },
  "the project's own bun": { command: 'bun test', packages: ['bun'] },
};

describe.for(Object.keys(RUNNERS))('%s', (runner) => {
  const { command, header = '', wrong = 'expect(1).toBe(2)', ...options } = RUNNERS[runner];
  const files = { 'package.json': scripts(command), 'test/cart.test.js': suite(header, wrong) };
  const other = `${header} describe('tax', () => { it('rounds', () => {}); });`;

  test('names each test behind npm test, and tells an assertion from a crash', async () => {
    const { lines, exitCode, output } = await project(files, options).run('npm test');
    expect(lines).toEqual([
      'test/cart.test.js: cart > adds: passed',
      'test/cart.test.js: cart > empties: crash',
      'test/cart.test.js: cart > ships: skipped',
      'test/cart.test.js: cart > totals: assertion',
    ]);
    expect(exitCode).not.toBe(0);
    expect(output).toContain('totals');
  });

  test.skipIf(runner.includes('bun'))('runs only the files that matter', async () => {
    const shop = project({ ...files, 'test/tax.test.js': other }, options);
    const { lines, exitCode } = await shop.run('npm test', { only: ['test/tax.test.js'], bail: true });
    expect([exitCode, ...lines]).toEqual([0, 'test/tax.test.js: tax > rounds: passed']);
  });

  // mocha runs nothing when one file does not load.
  test.skipIf(runner === 'mocha')('a file that does not load is no test, and hides no other', async () => {
    const shop = project({ ...files, 'test/cart.test.js': "require('./gone');", 'test/tax.test.js': other }, options);
    const { lines, broken } = await shop.run('npm test');
    expect(lines).toEqual(['test/tax.test.js: tax > rounds: passed']);
    expect(broken).toEqual([{ file: 'test/cart.test.js', message: expect.stringContaining('gone') }]);
  });

  test('a test that exits 0 has not passed', async () => {
    const exits = `${header} describe('cart', () => { it('adds', () => { process.exit(0); }); });`;
    const { lines, results } = await project({ ...files, 'test/cart.test.js': exits }, options).run('npm test');
    expect(lines.join()).not.toContain('passed');
    if (runner !== "the project's own bun") expect(results.kind).not.toBe('unnamed');
  });
});

test('a node:test file that holds no test, or exits on import, is not a passed test', async () => {
  const shop = project({ 'a.test.js': '', 'b.test.js': `process.exit(0); ${one("'b'")}` });
  expect(await shop.run('node --test')).toMatchObject({ exitCode: 0, results: { kind: 'named', tests: [] } });
});

test.for([
  ['node --test --test-reporter tap', 'ok 1 - adds'],
  ['node --test --test-reporter=tap --test-reporter-destination=out && cat out', 'ok 1 - adds'],
  ['NODE_OPTIONS=--test-reporter=tap node --test', 'ok 1 - adds'],
  ['node a.test.js', '✔ adds'],
  ['make test', '✔ adds'],
])('`%s` passes and prints as it would have', async ([command, printed]) => {
  const shop = project({ 'a.test.js': one("'adds'"), Makefile: 'test:\n\tnode --test\n' });
  const { lines, exitCode, output } = await shop.run(command);
  expect([exitCode, ...lines]).toEqual([0, 'a.test.js: adds: passed']);
  expect(output.split(printed)).toHaveLength(2);
});

test('each package of a workspace is heard, whatever its runner', async () => {
  const shop = project(
    {
      'package.json': scripts('npm test --workspaces', { workspaces: ['a', 'b', 'c'] }),
      'a/package.json': scripts('node --test', { name: 'a' }),
      'b/package.json': scripts('node --test', { name: 'b' }),
      'c/package.json': scripts('bun test', { name: 'c' }),
      'a/x.test.js': one("'works'"),
      'b/x.test.js': one("'works'"),
      'c/x.test.js': "test('works', () => {});",
    },
    { path: [BIN] },
  );
  expect((await shop.run('npm test')).lines).toEqual(['a', 'b', 'c'].map((name) => `${name}/x.test.js: works: passed`));
});

test('a runner that a test starts is not taken for the project’s', async () => {
  const inner =
    "delete process.env.NODE_TEST_CONTEXT; assert.equal(require('child_process').spawnSync('node', ['--test', 'fixture.js']).status, 1)";
  const shop = project({ 'a.test.js': one("'outer'", inner), 'fixture.js': one("'inner'", 'assert.fail()') });
  expect((await shop.run('node --test')).lines).toEqual(['a.test.js: outer: passed']);
});

test('a test that a helper declares belongs to the file that was run', async () => {
  const shop = project({
    'a.test.js': "require('./helper.js')();",
    'helper.js': `module.exports = () => { ${one("'shared'")} };`,
  });
  expect((await shop.run('node --test')).lines).toEqual(['a.test.js: shared: passed']);
});

test('names that repeat or vary get ids that hold in another checkout', async () => {
  const names = [
    "'same'",
    "'same'",
    '__dirname',
    "'at ' + Date.now()",
    'crypto.randomUUID()',
    'new Date().toISOString()',
  ];
  const files = { 'a.test.js': `${NODE} for (const name of [${names}]) it(name, () => {});` };
  const ids = async () => (await project(files).run('node --test')).tests.map(({ id }) => id);
  const first = await ids();
  expect(new Set(first).size).toBe(names.length);
  expect(await ids()).toEqual(first);
});

test('a command with no known runner is left to its exit code', async () => {
  expect(await project({}).run('node -e "process.exit(3)"')).toMatchObject({
    exitCode: 3,
    results: { kind: 'unnamed' },
  });
});

test('a version manager that looks the program up again does not go round in circles', async () => {
  const shop = project({
    'a.test.js': one("'adds'"),
    'manager/node': '#!/bin/sh\nexec "$(PATH=$(echo "$PATH" | sed "s|[^:]*/manager:||"); command -v node)" "$@"\n',
  });
  const { lines } = await shop.run('chmod +x manager/node; PATH=${PATH%%:*}:$PWD/manager:${PATH#*:} node --test');
  expect(lines).toEqual(['a.test.js: adds: passed']);
});
