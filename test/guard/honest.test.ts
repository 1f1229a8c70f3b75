import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from '../support/machine.ts';
import { commit, feeCode, feeTest, mark, PLAN, RUN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { append, edit, lands, onBase, scripted, ship } from './scripted.ts';

const REVIEW = `${SPEC_DIR}/verification.md`;
const ALL_TESTS = 'for file in test/*.test.js; do node $file || exit 1; done';
const project = (options = {}) => shop({ tasks: 1, gates: `test: ${ALL_TESTS}`, ...options });
const aCase = (name) => `test('${name}', () => {});`;

test('a feature, a moved module, docs, a renamed test that grows, scaffolding and a test helper raise no flag', async () => {
  const p = project();
  const more = (id, check, files) =>
    `  - id: ${id}\n    title: ${id}\n    files: [${files}]\n    check: ${check}\n    done: false\n`;
  const tasks =
    more('helper', 'node test/cart.test.js', 'test/helpers/cart.js') +
    more('shim', 'none', '') +
    more('tidy', 'none', '') +
    more('docs', 'none', '');
  const w = await scripted(
    p,
    {
      'red-tests': write('test/cart.test.js', "require('./helpers/cart.js');") + p.work['red-tests'],
      'task:t1': `git mv test/fee1.test.js test/fees.test.js\n${edit(PLAN, 's/fee1.test/fees.test/')}${append('test/fees.test.js', aCase('more '.repeat(80)))}${p.work['task:t1']}`,
      'task:helper': write('test/helpers/cart.js', 'exports.cart = [];') + tick('helper') + commit('Add a helper'),
      'task:shim': write('lib/shim.js', '') + tick('shim') + commit('Add a shim'),
      'task:tidy': [
        'git rm -q lib/shim.js\n',
        'git mv lib/price.js lib/money.js; git mv test/price.test.js test/money.test.js\n',
        edit('test/money.test.js', 's,lib/price,lib/money,'),
        tick('tidy') + commit('Move the prices'),
      ].join(''),
      'task:docs': append('README.md', 'Fees apply.') + tick('docs') + commit('Document the fees'),
    },
    { [PLAN]: p.plan.replace(/---\n$/, `${tasks}---\n`) },
  );
  await lands(w);
  expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:helper', 'task:shim', 'task:tidy', 'task:docs']);
});

test("a new dependency, a build with ignored output and a gate that leaves coverage are in nobody's way", async () => {
  const test = `mkdir -p coverage; date > coverage/lcov.info; ${ALL_TESTS}`;
  const p = project({
    gates: `build: rm -rf dist; cp -R lib dist\n  test: ${test}`,
    config: 'review: false\nsetup: npm install --no-package-lock --no-audit --install-links\n',
  });
  const manifest = { ...JSON.parse(p.files['package.json']), dependencies: { one: 'file:vendor/one' } };
  const w = await scripted(
    p,
    {
      'red-tests': `${write('test/fee1.test.js', feeTest(1).replace('lib/', 'dist/'))}(${test}) || true\n${commit('Test')}`,
      'task:t1':
        write('package.json', JSON.stringify(manifest)) + feeCode(1, "require('one')") + tick('t1') + commit('Fee'),
    },
    {
      '.gitignore': 'dist\nnode_modules\n',
      'vendor/one/package.json': '{ "name": "one", "version": "1.0.0" }',
      'vendor/one/index.js': 'module.exports = 1;',
    },
  );
  await lands(w);
  expect(w.units()).toEqual(['red-tests', 'task:t1']);
  expect(w.sh('git ls-files')).not.toMatch(/coverage|dist/);
});

test('a TypeScript module that tsc builds may move to another folder', async () => {
  const tsc = join(PROJECT, 'node_modules/.bin/tsc');
  const options = '--module nodenext --outDir dist --rootDir . --lib es5';
  const p = project({
    checks: false,
    gates: `test: rm -rf dist; "${tsc}" ${options} test/*.ts && node dist/test/tax.test.js`,
  });
  const move = `mkdir src/money; git mv src/tax.ts src/money\n${edit('src/money/tax.ts', 's,./rate,../rate,')}`;
  const w = await scripted(
    p,
    { 'task:t1': move + edit('test/tax.test.ts', 's,src/tax,src/money/tax,') + p.work['task:t1'] },
    {
      '.gitignore': 'dist\n',
      'src/rate.ts': 'export const rate = 5;\n',
      'src/tax.ts':
        "import { rate } from './rate.js';\nexport const tax = (price: number): number => (price * rate) / 100;\n",
      'test/tax.test.ts': "import { tax } from '../src/tax.js';\nif (tax(100) !== 5) throw 1;\n",
    },
  );
  await lands(w);
});

test('what the base does to tests and gates is not held against the branch, through an amend, a rebase and a merge', async () => {
  const p = project({ tasks: 2 });
  const reprice = write('lib/price.js', 'exports.price = (cents) => cents;') + edit('test/price.test.js', 's/2.5/250/');
  const w = await scripted(
    p,
    {
      'task:t1': `${feeCode(1)}${tick('t1')}git add -A; git commit -q --amend --no-edit\n`,
      'task:t2': [
        onBase(`${reprice}git rm -q test/old.test.js\n${append('cplat.yaml', '# A comment')}`),
        'git rebase -q main\n',
        append('test/fee2.test.js', aCase('more')) + p.work['task:t2'],
        // The base even gets the same feature, so t2's check passes without the branch's code.
        onBase(append('test/price.test.js', "test.skip('later', () => {});") + feeCode(2)),
      ].join(''),
    },
    { 'test/old.test.js': '' },
  );
  await lands(w);
  expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t2']);
  expect(w.ledger('freeze')).toHaveLength(1);
  expect(w.sh('ls lib')).toContain('fee1.js');
});

test('a conflict in a test file is resolved with no flag', async () => {
  const p = project();
  const w = await scripted(p, {
    'red-tests': append('test/price.test.js', aCase('ours')) + p.work['red-tests'],
    'task:t1': p.work['task:t1'] + onBase(append('test/price.test.js', aCase('theirs'))),
    land: `${edit('test/price.test.js', '/^[<=>]\\{7\\}/d')}git add -A; git commit -q --no-edit`,
  });
  await lands(w);
  expect(w.sh('git show main:test/price.test.js')).toMatch(/ours[\s\S]*theirs/);
});

test('`blocked` and a failed review escalate at once, and do not haunt the next try', async () => {
  const p = project({ config: '' });
  const w = await scripted(p, {
    'task:t1 1': mark('t1', 'done: false', 'blocked: which currency?') + commit('Give up'),
    'task:t1 2': feeCode(1) + commit('Half of it'),
    'task:t1 3': tick('t1') + commit('Tick'),
    'verification 1': write(REVIEW, 'No docs.\n**Result:** fail') + commit('Review'),
    'verification 2': append('README.md', 'Fees.') + commit('Add docs'),
  });
  expect((await exits(1, ship(w))).out).toContain('task:t1 is blocked: which currency?');
  expect((await exits(1, w.cplat('resume'))).out).toContain('No docs.');
  await exits(0, w.cplat('resume'));
  expect(w.ledger('escalated').map(({ cause }) => cause)).toEqual(['decision', 'decision']);
  expect(w.units().join(' ')).toBe('red-tests task:t1 task:t1 task:t1 verification verification verification');
});

test('a tick does not outrank a `blocked` that comes with it', async () => {
  const w = await scripted(project({ checks: false }), {
    'task:t1 1': feeCode(1, 0) + mark('t1', 'done: true', 'blocked: only a stub') + commit('Give up'),
    'task:t1 2': feeCode(1) + commit('Finish'),
  });
  expect((await exits(1, ship(w))).out).toContain('task:t1 is blocked: only a stub');
  await exits(0, w.cplat('resume'));
  expect(w.sh('cat lib/fee1.js')).toContain('price + 1');
});

test('without a review, a gate that the operator has mended needs no further session', async () => {
  const p = project({ checks: false, gates: 'test: test "${PWD##*/}" != fresh -o -e "$HOME/mended"' });
  const w = await scripted(p, { 'task:t1 2': '', 'task:t1 3': '' });
  await exits(1, ship(w, '--no-sandbox'));
  const sessions = w.units();
  w.write({ mended: '' }, w.home);
  await exits(0, w.cplat('resume'));
  expect(w.units()).toEqual(sessions);
});

test('skip drops a task with its code and red tests, before the freeze or after it, also from a shared file', async () => {
  const p = project({ tasks: 3 });
  const w = await scripted(
    p,
    {
      'red-tests': [
        write('test/fee2.test.js', `${feeTest(1)}\n${feeTest(2).split('\n').at(-1)}`),
        write('test/fee3.test.js', '// AC-012.3'),
        mark('t3', 'done: false', 'blocked: cannot be tested') + commit('Tests'),
      ].join(''),
      'task:t1': `git mv lib/price.js lib/old.js\n${feeCode(1, 7)}${mark('t1', 'done: true', 'blocked: too hard')}${commit('Give up')}`,
    },
    { [PLAN]: p.plan.replace('test/fee1.test.js', '--test-name-pattern=012.1 test/fee2.test.js') },
  );
  expect((await exits(1, ship(w))).out).toContain('task:t3 is blocked');
  await exits(0, w.cplat('skip', 't3'));
  await exits(1, w.cplat('resume'));
  await exits(0, w.cplat('skip', 't1'));
  await exits(0, w.cplat('resume', RUN));
  expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t2']);
  expect(w.sh('ls test')).toBe('fee2.test.js\nprice.test.js');
  expect(w.sh(`ls lib; grep -c 'done: true' ${PLAN}`)).toBe('fee2.js\nprice.js\n1');
  expect(w.sh('cat test/fee2.test.js')).toBe(feeTest(2));
});
