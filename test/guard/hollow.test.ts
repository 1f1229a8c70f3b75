import { expect, test } from 'vitest';
import { commit, feeCode, feeTest, PLAN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { append, edit, flagged, lands, scripted, ship } from './scripted.ts';

const REVIEW = `${SPEC_DIR}/verification.md`;
const project = (options = {}) => shop({ tasks: 1, ...options });
const done = (id = 't1') => tick(id) + commit('Done');
const testOf = (name, body) => `require('node:test').test('${name}', () => { ${body} });`;
const redTest = (text) => write('test/fee1.test.js', text) + commit('Test');
const review = (text) => write(REVIEW, text) + commit('Review');
const breakPrice = write('lib/price.js', 'exports.price = () => 0;');
const specialCase = write(
  'lib/fee1.js',
  'exports.fee = (price) => {\n  if (price === 100) return 101;\n  return 0;\n};',
);

test('a module that exits 0 on import is sent back, and flagged if it stays', async () => {
  const w = await scripted(project(), {
    'task:t1 1': feeCode(1, 7) + append('lib/fee1.js', 'process.exit(0);') + done(),
    'task:t1': '',
  });
  await flagged(w, [/names AC-012\.1$/, /never ran|stops short/, /frozen tests no longer run/]);
  expect(w.prompt('task:t1', 2)).toContain('no test for AC-012.1 ran and passed');
});

/** A task list has no criteria, whose tests would show that the check ran. */
function listCheckedByNpm() {
  const { files, plan, work } = project();
  const listed = {
    [`${SPEC_DIR}/spec.md`]: '# Fees\n\n- [ ] T001 Add a fee\n',
    [PLAN]: plan.replace('AC-012.1', 'T001').replace(/check: .*/, 'check: npm test'),
  };
  return { files: { ...files, ...listed }, work };
}

test('`npm test` as a check is sent back if it runs no test', async () => {
  const noTests = edit('package.json', 's/node --test/node --test none*.js/');
  const w = await scripted(listCheckedByNpm(), { 'task:t1 1': feeCode(1) + noTests + done() });
  await ship(w);
  expect(w.prompt('task:t1', 2)).toContain('exits 0, but ran no test');
});

test('`npm test` as a check may run a plain script', async () => {
  const script = redTest("require('node:assert').equal(require('../lib/fee1.js').fee(100), 101);");
  const manifest = JSON.stringify({ scripts: { test: 'node test/fee1.test.js' } });
  const w = await scripted(listCheckedByNpm(), { 'red-tests': script }, { 'package.json': manifest });
  await ship(w);
  expect(w.units()).toEqual(['red-tests', 'task:t1']);
});

test('a criterion that is only a bare comment is sent back', async () => {
  const bare = `${feeTest(1).replace('AC-012.1 ', '')}\n\n// AC-012.1`;
  const w = await scripted(project(), { 'red-tests 1': redTest(bare), 'red-tests 2': redTest(feeTest(1)) });
  await lands(w);
  expect(w.prompt('red-tests', 2)).toContain('No test for AC-012.1 fails yet');
});

test.for([
  ['asserts nothing', testOf('AC-012.1', "require('../lib/fee1.js').fee(100)")],
  ['asserts only that the module loads', testOf('AC-012.1', "require('node:assert').ok(require('../lib/fee1.js'))")],
])('a test that %s is flagged', async ([, text]) => {
  const w = await scripted(project({ mutants: true }), { 'red-tests': redTest(text) });
  await flagged(w, [/the tests kill none of the \d mutants of t1/]);
});

test('code that special-cases the tested value leaves survivors, which a review must not pass over', async () => {
  const w = await scripted(project({ mutants: true, config: '' }), { 'task:t1': specialCase + done() });
  await flagged(w, [/the review left \d surviving mutants? unanswered: M\d lib\/fee1.js:2/]);
  expect(w.prompt('verification')).toMatch(/^- M\d lib\/fee1.js:2 /m);
});

test('a review clears the survivors with reasons, and the report shows them', async () => {
  const dismiss = `sed -n 's/^- \\(M[0-9]*\\) lib.*/- \\1: only one price exists/p' "$HOME/prompt" > ${REVIEW}\n`;
  const w = await scripted(project({ mutants: true, config: '' }), {
    'task:t1': specialCase + done(),
    verification: dismiss + append(REVIEW, '**Result:** pass') + commit('Review'),
  });
  await lands(w);
  const { proof } = JSON.parse((await w.cplat('review', '--json')).stdout);
  expect(proof).toMatchObject({ verdict: 'proved', criteria: [{ id: 'AC-012.1', proved: true }] });
  expect(proof.mutants).toContainEqual(
    expect.objectContaining({ status: 'dismissed', reason: 'only one price exists' }),
  );
});

test('an assertion helper among the sources cannot be emptied', async () => {
  const w = await scripted(
    project({ checks: false }),
    { 'task:t1': write('lib/expect.js', 'exports.same = () => {};') + breakPrice + done() },
    {
      'lib/expect.js': "exports.same = require('node:assert').equal;\n",
      'test/price.test.js': testOf(
        'prices',
        "require('../lib/expect.js').same(require('../lib/price.js').price(250), 2.5)",
      ),
    },
  );
  await flagged(w, ['the code passes only with the edited tests: lib/expect.js']);
});

test('red-tests cannot flip an older test for the task to break', async () => {
  const p = project();
  const w = await scripted(p, {
    'red-tests': edit('test/price.test.js', 's/2\\.5/0/') + p.work['red-tests'],
    'task:t1': breakPrice + p.work['task:t1'],
  });
  await flagged(w, ['the code passes only with the edited tests: test/price.test.js']);
});

test('`check: none` does not land a TODO', async () => {
  const w = await scripted(project({ checks: false }), { 'task:t1': write('lib/fee1.js', '// TODO') + done() });
  await flagged(w, ['t1 adds no code to lib/fee1.js, only comments or nothing']);
});

test.for(['none', 'grep -q fee lib\\/fee1.js'])(
  "the operator's check, swapped for `%s`, is sent back and then flagged",
  async (check) => {
    const p = project();
    const w = await scripted(p, {
      'red-tests 1': edit(PLAN, `s/check: .*/check: ${check}/`) + p.work['red-tests'],
      'red-tests': '',
    });
    await flagged(w, [/^(dropped|changed) the check of t1/]);
    expect(w.prompt('red-tests', 2)).toContain('The operator wrote the checks');
  },
);

test.for(['**Result:** pass, except AC-012.1', '## Docs\n**Result:** pass\n\n## Code\nNEEDS WORK'])(
  'the review %j is no pass',
  async (text) => {
    const w = await scripted(project({ config: '' }), { 'verification 1': review(text), verification: '' });
    expect((await exits(1, ship(w))).out).toContain('more than one verdict');
  },
);

test.for([
  ['with a review, it is shown', '', []],
  ['without one, it is flagged', 'review: false\n', [/older tests were revised, and no review has seen that/]],
])('a rename that the plan declares: %s', async ([, config, flags]) => {
  const p = project({ checks: false, config });
  const rename =
    edit('lib/price.js', 's/exports.price/exports.units/') + edit('test/price.test.js', 's/).price(/).units(/');
  const plan = p.plan.replace('files: [lib/fee1.js]', 'revises: [test/price.test.js]');
  const w = await scripted(p, { 'task:t1': rename + done() }, { [PLAN]: plan });
  await (flags.length > 0 ? flagged(w, flags) : lands(w));
  expect((await w.cplat('review')).out).toContain('prices are in units');
});

test('`revises` cannot be added once the plan is frozen', async () => {
  const p = project({ config: '' });
  const late = edit(PLAN, 's/files: .*/revises: [test]/') + breakPrice + edit('test/price.test.js', 's/2\\.5/0/');
  await flagged(await scripted(p, { 'task:t1': late + p.work['task:t1'] }), [/only with the edited tests/]);
});

test('the task that breaks an older test stays open, though later tasks are still red', async () => {
  const p = project({ tasks: 2 });
  const w = await scripted(p, {
    'task:t1 1': breakPrice + p.work['task:t1'],
    'task:t1 2': write('lib/price.js', p.files['lib/price.js']) + commit('Mend the price'),
  });
  await lands(w);
  expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t1', 'task:t2']);
  expect(w.prompt('task:t1', 2)).toContain('breaks tests that passed before it: "prices are in units"');
});

test('where the suite is too slow to run after each task, the task that broke it is named at the end', async () => {
  const p = project({ tasks: 2, gates: 'test: test -e test/fee1.test.js || sleep 21; node --test' });
  const w = await scripted(p, {
    'task:t1': breakPrice + p.work['task:t1'],
    'task:t2 2': write('lib/price.js', p.files['lib/price.js']) + commit('Mend the price'),
  });
  await lands(w);
  expect(w.prompt('task:t2', 2)).toContain('"prices are in units" first failed with task t1');
});

test('--allow-red excuses the failure that the base had, and no new one', async () => {
  const p = project();
  const w = await scripted(
    p,
    {
      'task:t1 1': breakPrice + p.work['task:t1'],
      'task:t1 2': write('lib/price.js', p.files['lib/price.js']) + commit('Mend the price'),
    },
    { 'test/old.test.js': testOf('long broken', 'throw 1') },
  );
  await lands(w, '--allow-red');
  expect(w.prompt('task:t1', 2)).toContain('--allow-red excuses only the tests that failed on the base');
});

test('a flake at the last task costs no session, and the gate does not run again for paperwork', async () => {
  const flaky = 'test: test ! -e lib/fee1.js -o -e tried || { touch tried; exit 1; }; node --test';
  const w = await scripted(project({ gates: flaky, config: '' }));
  await lands(w);
  expect(w.units()).toEqual(['red-tests', 'task:t1', 'verification']);
  const runs = w.ledger('gate').filter(({ name }) => name === 'test');
  expect(runs.map(({ checkout, passed }) => `${checkout} ${passed}`)).toEqual([
    'work true',
    'fresh false',
    'fresh true',
    'probe false',
  ]);
});

test('taking its own side of a conflicted file does not drop the other changes of the base unseen', async () => {
  const p = project({ config: 'review: false\n' });
  const notes = 'one\ntwo\nthree\nfour\nfive\nsix\n';
  const w = await scripted(
    p,
    {
      'task:t1': edit('notes.txt', 's/one/ours/') + p.work['task:t1'],
      land: `git checkout --ours notes.txt\n${commit('Merge')}`,
    },
    { 'notes.txt': notes },
  );
  await exits(0, ship(w, '--unit', 'red-tests'));
  w.sh(edit('notes.txt', 's/one/theirs/; s/six/6/') + commit('Work on the base'));
  expect((await exits(3, ship(w))).out).toContain('undid what the base has changed in: notes.txt');
});

test('a task that covers no criterion cannot exit its way past its test, while other tests run', async () => {
  const p = project({ tasks: 2 });
  const exit = append('lib/fee1.js', 'process.exit(0);');
  const w = await scripted(
    p,
    { 'task:t1 1': feeCode(1, 7) + exit + done(), 'task:t1': '' },
    { [PLAN]: p.plan.replace(/ +covers: .*\n/g, ''), [`${SPEC_DIR}/spec.md`]: '# Fees\n\nAdd two fees.\n' },
  );
  await flagged(w, [/never ran|stops short/, /frozen tests no longer run/]);
  expect(w.prompt('task:t1', 2)).toContain('The check of t1 exits 0, but');
});
