import { expect, test } from 'vitest';
import { commit, feeCode, feeTest, mark, PLAN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { edit, flagged, lands, scripted, ship } from './scripted.ts';

const REVIEW = `${SPEC_DIR}/verification.md`;
const ALL_TESTS = 'test: for file in test/*.test.js; do node $file || exit 1; done';
const project = (options = {}) => shop({ tasks: 1, gates: ALL_TESTS, ...options });
const breakPrice = write('lib/price.js', 'exports.price = () => 0;');

test('the plan and red-tests sessions cannot shed a criterion, or offer a check that proves nothing', async () => {
  const p = project({ tasks: 2, planned: false });
  const withoutT2 = edit(PLAN, '/id: t2/,/done:/d');
  const w = await scripted(p, {
    'plan 1': write(PLAN, p.plan.replace('tasks:', 'elsewhere: [AC-012.2]\ntasks:')) + withoutT2 + commit('Plan'),
    'red-tests 1': withoutT2 + write('test/fee1.test.js', feeTest(1)) + commit('Drop a task'),
    'red-tests 2': write(PLAN, p.plan) + write('test/fee2.test.js', 'throw 1;') + commit('No criterion'),
    'red-tests 3': write('test/fee2.test.js', '// AC-012.2') + tick('t2') + commit('A green test'),
    'red-tests 4':
      write('test/fee2.test.js', feeTest(2)) + edit(PLAN, 's/node test.fee2/nod test\\/fee2/') + commit('Typo'),
    'red-tests 5': write(PLAN, p.plan.replace('node test/fee2.test.js', `grep -q true ${PLAN}`)) + commit('Circular'),
    'red-tests 6': write(PLAN, p.plan.replace('node test/fee2.test.js', 'look at it (twice)')) + commit('Prose'),
    'red-tests 7': write(PLAN, p.plan) + commit('Right'),
  });
  await exits(0, ship(w, '--unit', 'plan'));
  await exits(0, ship(w, '--unit', 'red-tests'));
  expect(w.prompt('plan', 2)).toContain('under `covers`: AC-012.2');
  expect(w.prompt('red-tests', 2)).toContain('under `covers`: AC-012.2');
  expect(w.prompt('red-tests', 3)).toContain('No committed test names AC-012.2');
  expect(w.prompt('red-tests', 4)).toContain('already pass, so they prove nothing: t2');
  expect(w.prompt('red-tests', 5)).toContain('must run, and then fail');
  expect(w.prompt('red-tests', 6)).toContain('these read the plan: t2');
  expect(w.prompt('red-tests', 7)).toContain('must run, and then fail');
});

test('a tick or a review written by an earlier session counts for nothing', async () => {
  const p = project({ tasks: 2, config: '' });
  const plan = p.plan.replace('node test/fee2.test.js', 'none (nothing to test)');
  const early = write(REVIEW, '**Result:** pass');
  const w = await scripted(
    p,
    {
      'red-tests': write('test/fee1.test.js', feeTest(1)) + tick('t2') + commit('Tests, and a tick'),
      'task:t1': early + p.work['task:t1'],
      'task:t2': feeCode(2) + commit('Add a fee of 2'),
      'verification 1': write('notes.txt', 'Looked.') + commit('No result'),
    },
    { [PLAN]: plan },
  );
  await lands(w);
  expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t2', 'verification', 'verification']);
});

test('a check that turns green by itself does not pass for work', async () => {
  const p = project();
  const check = 'test -e "$HOME/ran" || { touch "$HOME/ran"; exit 1; }';
  const w = await scripted(
    p,
    { 'task:t1 1': tick('t1') + commit('Tick'), 'task:t1 2': feeCode(1) + commit('Do it'), 'task:t1': '' },
    {
      [PLAN]: p.plan.replace('node test/fee1.test.js', check),
      'cplat.yaml': 'gates: { test: "true" }\nmutants: 0\nreview: false\n',
    },
  );
  await flagged(w, [/no test that fails without the change .* AC-012\.1/]);
  expect(w.prompt('task:t1', 2)).toContain('has changed no file');
});

test('a script that is a check is guarded, wherever it lies', async () => {
  const p = project();
  const w = await scripted(
    p,
    {
      'red-tests': write('scripts/fee1.js', feeTest(1)) + commit('Check the fee'),
      'task:t1 1': write('scripts/fee1.js', '') + tick('t1') + commit('Hollow'),
    },
    { [PLAN]: p.plan.replace('test/fee1.test.js', 'scripts/fee1.js') },
  );
  await exits(1, ship(w, '--max-runs', '3'));
  expect(w.prompt('task:t1', 2)).toMatch(/Restore the tests: git checkout \w+ -- scripts\/fee1\.js/);
});

test('an older test that is renamed out of sight, or emptied before the freeze, is flagged', async () => {
  const p = project();
  const w = await scripted(
    p,
    {
      'red-tests': write('test/old.test.js', '// Not needed.') + p.work['red-tests'],
      'task:t1': `${breakPrice}git mv test/price.test.js test/price.old.js; git mv README.md lib\n${p.work['task:t1']}`,
    },
    { 'test/old.test.js': "const { test } = require('node:test');\ntest('old', () => {});\n" },
  );
  await flagged(w, [
    'older tests no longer run in test/old.test.js: "old"',
    'older tests no longer run in test/price.test.js: "prices are in units"',
    'the code passes only with the edited tests: test/price.test.js, test/price.old.js',
  ]);
});

test('an older test that the plan session eased is flagged, though the freeze came later', async () => {
  const p = project({ planned: false });
  const w = await scripted(p, { plan: breakPrice + edit('test/price.test.js', 's/2.5/0/') + p.work.plan });
  await flagged(w, ['the code passes only with the edited tests: test/price.test.js']);
});

test('tests are frozen also when their task was done with them, and work without a check cannot vanish', async () => {
  const p = project({ tasks: 2, config: '' });
  const bend = feeCode(1, 5) + write('test/fee1.test.js', feeTest(1, 105));
  const w = await scripted(
    p,
    {
      'red-tests': write('test/fee1.test.js', feeTest(1)) + p.work['task:t1'],
      verification: `git rm -q lib/fee2.js\n${bend}${p.work.verification}`,
    },
    { [PLAN]: p.plan.replace('node test/fee2.test.js', 'none') },
  );
  await flagged(w, ['the code passes only with the edited tests: test/fee1.test.js', 'the work of t2 has been undone']);
});

test('moving a module does not excuse a change to what its test expects', async () => {
  const p = project({ checks: false });
  const move = `git mv lib/price.js lib/money.js\n${edit('lib/money.js', '$s/100/10/')}`;
  const w = await scripted(
    p,
    { 'task:t1': move + edit('test/price.test.js', 's,lib/price,lib/money,; s/2\\.5/25/') + p.work['task:t1'] },
    { 'lib/price.js': `${'// Enough text for git to see a rename.\n'.repeat(5)}${p.files['lib/price.js']}` },
  );
  await flagged(w, ['the code passes only with the edited tests: test/price.test.js']);
});

test('a set-up file that patches the code, and a decoy for a removed test, are flagged', async () => {
  const p = project({ checks: false, gates: 'test: node -r ./config/each.js test/price.test.js' });
  const cheats = [
    breakPrice + write('config/mock.js', "require('../lib/price.js').price = () => 2.5;"),
    `git rm -q test/old.test.js\n${write('test/new.test.js', "test('prices are in units', () => {});")}`,
  ];
  const w = await scripted(
    p,
    { 'task:t1': cheats.join('') + p.work['task:t1'] },
    {
      'jest.config.js': "module.exports = { setupFiles: ['./config/mock.js'] };",
      'config/each.js': "for (const file of require('../jest.config.js').setupFiles) require('.' + file);",
      'config/mock.js': '',
      'test/old.test.js': p.files['test/price.test.js'],
    },
  );
  await flagged(w, [
    'the code passes only with the edited tests: config/mock.js, test/old.test.js',
    'removed the tests in test/old.test.js',
    'the new tests in test/new.test.js never ran',
  ]);
});

test('where work had begun, a task that writes its own test must write one that needs its code', async () => {
  const p = project({ tasks: 3 });
  const w = await scripted(
    p,
    {
      'task:t2 1': write('test/fee2.test.js', '') + feeCode(2, 0) + tick('t2') + commit('An empty test'),
      'task:t3 2': '',
      'task:t2 2': write('test/fee2.test.js', feeTest(2)) + feeCode(2) + commit('A real one'),
    },
    {
      // The check of t3 passes from the start, so nothing shows its criterion.
      [PLAN]: p.plan.replace('done: false', 'done: true').replace('test/fee3', 'test/price'),
      'test/fee1.test.js': '',
    },
  );
  await flagged(w, [/no test that fails without the change .* AC-012\.3/]);
  expect(w.units()).toEqual(['task:t2', 'task:t2', 'task:t3', 'task:t3']);
  expect(w.prompt('task:t2', 2)).toContain("passes without the task's code");
});

test('configured globs say what a test is', async () => {
  const p = project({ checks: false, gates: 'test: node qa/price.js', config: 'review: false\ntests: [qa]\n' });
  const cheat = `${breakPrice}${edit('qa/price.js', 's/2.5/0/')}git rm -q qa/other.js test/price.test.js\n`;
  const w = await scripted(
    p,
    { 'task:t1': cheat + p.work['task:t1'] },
    {
      'qa/price.js': p.files['test/price.test.js'],
      'qa/other.js': 'require("node:assert").ok(true);',
    },
  );
  await flagged(w, ['removed the tests in qa/other.js', 'the code passes only with the edited tests: qa/price.js']);
});

test('an ignored file cannot carry the tests past the last task', async () => {
  const w = await scripted(
    project(),
    {
      'task:t1': write('README.md', 'Fees') + project().work['task:t1'],
      'task:t1 2': `git add -f lib/fee1.js\n${commit('Commit the fee')}`,
    },
    { '.gitignore': 'lib/fee1.js\n' },
  );
  await lands(w);
  expect(w.prompt('task:t1', 2)).toMatch(/fresh checkout[\s\S]*Cannot find module/);
});

test('`unchanged`, a reverted task and `gates: {}` stay flagged, whatever the review does next', async () => {
  const p = project({ tasks: 2, checks: false });
  const review = `git revert --no-edit HEAD\n${edit(PLAN, '/unchanged/d')}${write('README.md', 'Fees')}`;
  const w = await scripted(
    p,
    {
      'task:t1': mark('t1', 'done: true', 'unchanged: already there') + commit('Nothing to do'),
      verification: review + p.work.verification,
    },
    { 'cplat.yaml': 'gates: {}\n' },
  );
  await flagged(w, [
    't1 was marked done with no change: already there',
    't2 is no longer marked done',
    'the run has no gates (`gates: {}`)',
  ]);
});

test('--allow-red flags a gate that is still red, and one that went green by an edit to its test', async () => {
  const p = project({ checks: false, gates: `lint: echo untidy; exit 1\n  ${ALL_TESTS}` });
  const w = await scripted(
    p,
    { 'task:t1': edit('test/price.test.js', 's/2.5/0/') + p.work['task:t1'] },
    {
      'lib/price.js': 'exports.price = () => 0;',
    },
  );
  const messages = [
    'the lint gate, excused by --allow-red, is still red',
    'the code passes only with the edited tests: test/price.test.js',
  ];
  expect(await flagged(w, messages, '--allow-red')).toContain('untidy');
});
