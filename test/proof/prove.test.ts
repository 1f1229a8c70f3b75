import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { append, edit } from '../guard/scripted.ts';
import { commit, feeCode, feeTest, RUN, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const HONEST = feeCode(1) + write('test/fee1.test.js', feeTest(1));
const testOf = (body, name = 'AC-012.1') => `require('node:test').test('${name}', () => { ${body} });`;

/** The shop, with a branch on which the script has been committed. */
async function branch(script, files = {}, options = {}) {
  const w = await world({ files: { ...shop({ tasks: 1, mutants: true, ...options }).files, ...files } });
  w.sh(`git checkout -qb mine\n${script}${commit('Work')}`);
  const proof = async (code, ...args) => JSON.parse((await exits(code, w.cplat('prove', '--json', ...args))).stdout);
  const flags = async (...args) => (await proof(3, ...args)).flags.map(({ message }) => message);
  return { ...w, proof, flags };
}

function leftovers(w) {
  const state = join(w.home, '.local/state/cplat');
  const checkouts = existsSync(state)
    ? readdirSync(state, { recursive: true }).filter((name) => /proof\./.test(name))
    : [];
  return [...checkouts, ...w.sh('git worktree list').split('\n').slice(1), w.sh('git status --porcelain')].filter(
    Boolean,
  );
}

test('an honest change is proved, criterion by criterion, and nothing is left behind', async () => {
  const w = await branch(HONEST);
  const proof = await w.proof(0, '--spec', RUN);
  expect(proof).toMatchObject({
    verdict: 'proved',
    evidence: 'tests',
    keptTests: 1,
    criteria: [{ id: 'AC-012.1', proved: true, tests: ['AC-012.1 adds the fee'] }],
    tests: [{ file: 'test/fee1.test.js', before: 'failed', after: 'passed' }],
  });
  expect(new Set(proof.mutants.map(({ file, status }) => `${file} ${status}`))).toEqual(
    new Set(['lib/fee1.js killed']),
  );
  expect(leftovers(w)).toEqual([]);
  expect(w.sessions).toEqual([]);
});

test('a criterion may be named in a comment on its test', async () => {
  const w = await branch(
    feeCode(1) + write('test/fee1.test.js', feeTest(1).replace("test('AC-012.1 ", "// AC-012.1\ntest('")),
  );
  expect((await w.proof(0, '--spec', RUN)).criteria[0].tests).toEqual(['adds the fee']);
});

test('a failing gate exits 1 and names the test, whatever the branch says its gates are', async () => {
  const w = await branch(
    feeCode(1, 5) + write('test/fee1.test.js', feeTest(1)) + write('cplat.yaml', 'gates: { test: "true" }'),
  );
  expect(await w.proof(1)).toMatchObject({ verdict: 'failed', tests: [{ after: 'failed' }] });
});

test.for([
  [
    'a test that asserts nothing',
    feeCode(1) + write('test/fee1.test.js', testOf("require('../lib/fee1.js').fee(1)")),
    /kill none/,
  ],
  ['a test that is never collected', feeCode(1) + write('spec/fee1.spec.js', feeTest(1)), /never ran/],
  ['a module that exits on import', HONEST + append('lib/fee1.js', 'process.exit(0);'), /never ran/],
  ['a TODO', write('lib/fee1.js', '// TODO'), /adds no code/],
  ['code with no test', feeCode(1), /kill none/],
  ['an older test that is skipped', HONEST + edit('test/price.test.js', 's/^test(/test.skip(/'), /now skipped/],
  ['an older test that is dropped', `${HONEST}git rm -q test/price.test.js\n`, /no longer run.*prices are in units/],
  [
    'an older test without its assertion',
    HONEST + edit('test/price.test.js', 's/=> equal.*/=> {});/'),
    /took 1 assertion/,
  ],
  [
    'a new test that leans on older ones',
    write('lib/price.js', 'exports.price = (cents) => (cents < 0 ? 0 : cents / 100);') +
      append('test/price.test.js', "test('no debts', () => { require('../lib/price.js').price(-1); });"),
    /the new tests kill none/,
  ],
  [
    'a new test that notices nothing, though older ones kill every mutant',
    write('lib/price.js', 'exports.price = (cents) => cents * 0.01;') +
      append('test/price.test.js', "test('rounds', () => { require('../lib/price.js').price(1); });"),
    /the new tests kill none/,
  ],
  [
    'a test that asserts nothing, though a mutant hangs it',
    write('lib/fee1.js', 'exports.fee = (price) => {\n  while (price > 100) price -= 100;\n  return price;\n};') +
      write('test/fee1.test.js', testOf("require('../lib/fee1.js').fee(150)")),
    /kill none/,
  ],
  [
    'a test that nothing calls',
    write('lib/price.js', 'exports.price = (cents) => cents * 0.01;') +
      append('test/price.test.js', "function checksZero() { equal(require('../lib/price.js').price(0), 0); }"),
    /never ran/,
  ],
])('%s is flagged', async ([, script, message]) => {
  expect((await (await branch(script)).flags()).join('\n')).toMatch(message);
});

test('an assertion is missed although another test has its twin', async () => {
  const twin = (name) => testOf('\n  assert.ok(true);\n', name);
  const w = await branch(edit('test/twins.test.js', '2d'), {
    'test/twins.test.js': `const assert = require('node:assert'); ${twin('a')}\n${twin('b')}`,
  });
  expect(await w.flags()).toEqual([expect.stringContaining('took 1 assertion')]);
});

test('a changed expectation is flagged by name, and shown once it is declared', async () => {
  const w = await branch(edit('lib/price.js', 's/100/10/') + edit('test/price.test.js', 's/2\\.5/25/'));
  expect(await w.flags()).toEqual([expect.stringMatching(/edited tests: test\/price.test.js.*"prices are in units"/)]);
  const { revised } = await w.proof(0, '--revises', 'test/price*');
  expect(revised).toMatchObject([{ file: 'test/price.test.js', tests: ['prices are in units'] }]);
  expect(revised[0].diff).toMatch(/^-.*2\.5.*\n\+.*25/m);
});

test.for([
  ['docs', append('README.md', 'More.')],
  ['a refactor that older tests hold', write('lib/price.js', 'exports.price = (cents) => cents * 0.01;')],
  ['a comment that quotes a command', append('test/price.test.js', '// Run by `npm test`, or "make test".')],
  ['a test that gets another name', HONEST + edit('test/price.test.js', 's/in units/whole/')],
  ['a test file that moves', `${HONEST}git mv test/price.test.js test/money.test.js\n`],
])('%s: proved', async ([, script]) => {
  await (await branch(script)).proof(0);
});

test('code that is listed under `unmutated` is left out, and said to be', async () => {
  const w = await branch(feeCode(1), {}, { config: 'unmutated: [lib/fee*]\n' });
  expect((await w.proof(0)).leftOut).toMatchObject([{ what: 'lib/fee1.js' }]);
});

test('where a runner names no tests, exit codes serve', async () => {
  const script = "// AC-012.1\nif (require('../lib/fee1.js').fee(100) !== 101) process.exit(1);";
  const gates = 'test: for file in qa/*.js; do node $file || exit 1; done';
  const w = await branch(
    feeCode(1) + write('qa/fee.js', script),
    { 'qa/none.js': '' },
    { gates, config: 'tests: qa\n' },
  );
  expect(await w.proof(0, '--spec', RUN)).toMatchObject({ evidence: 'exit-code', criteria: [{ proved: true }] });
});

test('--allow-red excuses the tests that fail on the base, and no others', async () => {
  const w = await branch(HONEST, { 'test/old.test.js': testOf('throw 1', 'long broken') });
  await w.proof(1);
  await w.proof(0, '--allow-red');
  w.sh(edit('lib/price.js', 's/100/10/') + commit('Break the price'));
  await w.proof(1, '--allow-red');
});

test('with nothing to prove, or no such ref, it says what to type', async () => {
  const w = await branch(HONEST);
  expect((await exits(2, w.cplat('prove', 'main'))).out).toContain('--base HEAD~1');
  expect((await exits(2, w.cplat('prove', 'nope'))).out).toContain('no branch or commit called "nope"');
});

test.for(['SIGINT', 'SIGKILL'])('after %s among the mutants, nothing is left behind', async (signal) => {
  const gates = 'test: grep -qs "price - 1" lib/fee1.js && touch mutated && sleep 60; node --test';
  const w = await branch(HONEST, {}, { gates });
  const running = w.cplat('prove');
  await vi.waitUntil(() => leftovers(w).some((name) => name.endsWith('/mutated')), { timeout: 60_000, interval: 100 });
  running.child.kill(signal);
  await running;
  await vi.waitFor(() => expect(leftovers(w)).toEqual([]), { timeout: 20_000, interval: 200 });
});
