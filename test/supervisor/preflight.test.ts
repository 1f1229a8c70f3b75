import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commit, feeCode, PLAN, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const everything = (w) =>
  w.sh('git for-each-ref; git status --porcelain; git worktree list; ls -A "$HOME/.local/state" 2>&1 || true');

test('--dry-run shows units, budget and criteria, and changes nothing', async () => {
  const w = await world({ files: shop({ tasks: 8 }).files });
  const before = everything(w);
  const preview = JSON.parse(
    (await exits(0, w.cplat('ship', '12', '--dry-run', '--json', '--budget', 'minutes=5'))).stdout,
  );
  expect(preview.units).toHaveLength(12);
  expect(preview.budget).toEqual({ usd: 26, minutes: 5, sessions: 68 });
  expect(preview.source.items[0]).toEqual({ id: 'AC-012.1', title: 'lib/fee1.js adds 1 to a price.', done: false });
  expect((await exits(0, w.cplat('build', '12', '--dry-run'))).out).toContain('task:t8');
  expect(everything(w)).toBe(before);
  expect(existsSync(join(w.repo, '.git/cplat'))).toBe(false);
});

test('bad usage, bad input and a machine that is not ready exit 2 with the fix, before anything is made', async () => {
  const { files, plan } = shop();
  const w = await world({ files });
  const before = everything(w);
  const refused = async (pattern, args = ['ship', '012'], env = {}) =>
    expect((await exits(2, w.start([...w.argv, ...args], { env }))).out).toMatch(pattern);

  await refused(/No spec or file matches "feez"/, ['ship', 'feez']);
  await refused(/usd=N/, ['ship', '012', '--budget', '5']);
  await refused(/whole number/, ['ship', '012', '--max-runs', '0']);
  await refused(/no local branch called nope/, ['ship', '012', '--base', 'nope']);
  await refused(/cplat ship <spec>/, ['resume']);
  await refused(/cplat pipeline run/, undefined, { CI: 'true' });
  await refused(/CI is set/, undefined, { CI: 'false' });
  await refused(/cplat pipeline run/, undefined, { CPLAT_CONTEXT: 'worker' });
  await refused(/CPLAT_CONTEXT=wroker/, undefined, { CPLAT_CONTEXT: 'wroker' });
  await refused(/claude auth login/, undefined, { ANTHROPIC_API_KEY: undefined });
  w.write({ 'no-name': '[user]\nuseConfigOnly = true\n' }, w.root);
  await refused(/git config --global user.name/, undefined, { GIT_CONFIG_GLOBAL: join(w.root, 'no-name') });

  w.sh('git branch feature');
  await refused(/git branch -m feature/);
  w.sh('git branch -D feature');

  w.write({ [PLAN]: plan.replace('title: Add a fee of 2', 'title: Two\n    depends_on: [t7]') });
  await refused(/plan\.md:\d+: .*t7/);
  w.write({ [PLAN]: plan, 'cplat.yaml': 'review: false\ngtes:\n  test: npm test\n' });
  await refused(/cplat\.yaml:2: .*gates/);
  w.write({ 'cplat.yaml': files['cplat.yaml'] });
  rmSync(join(w.bin, 'claude'));
  await refused(/npm install -g @anthropic-ai\/claude-code/);

  expect(everything(w)).toBe(before);
  expect(w.sessions).toEqual([]);
});

test('every checkout gets its own copy and setup, and neither reaches a commit', async () => {
  const config = 'review: false\nsetup: mkdir deps && pwd > deps/where\ncopy: [.env]\n';
  const { files, honest } = shop({
    tasks: 1,
    config,
    gates: 'test: test -f .env && test "$(cat deps/where)" = "$PWD" && node --test',
  });
  const w = await world({ files, agent: honest });
  w.write({ '.env': 'COLOUR=red\n' });
  await exits(0, w.start([...w.argv, 'ship', '012', '--yes'], { env: { CI: 'true', CPLAT_CONTEXT: 'laptop' } }));
  expect(
    w
      .ledger('gate')
      .filter(({ name }) => name === 'setup')
      .map(({ checkout }) => checkout),
  ).toEqual(['work', 'fresh', 'probe']);
  expect(w.sh('git ls-files')).not.toMatch(/\.env|deps/);
  expect(w.sh('git status --porcelain')).toBe('?? .env');
});

test('a run that failed its pre-flight starts over from the mended base', async () => {
  const { files, honest } = shop({ tasks: 1, checks: false, gates: 'test: test -f mended' });
  const w = await world({ files, agent: honest });
  expect((await exits(2, w.cplat('ship', '012', '--yes'))).out).toMatch(/already fails on main[\s\S]*--allow-red/);
  expect(w.sh('git branch --format="%(refname:short)"; git worktree list | wc -l')).toMatch(/^main\s+1$/);
  w.sh('touch mended; git add -A; git commit -qm Mend');
  await exits(0, w.cplat('resume'));
  expect((await w.status()).state).toBe('landed');
});

test('a project with nothing to install gets a setup when a task adds its first dependency', async () => {
  const { files, agentWith } = shop({ tasks: 1 });
  const manifest = JSON.stringify({ ...JSON.parse(files['package.json']), dependencies: { one: 'file:vendor/one' } });
  const task = [
    write('vendor/one/package.json', '{ "name": "one", "version": "1.0.0" }'),
    write('vendor/one/index.js', 'module.exports = 1;'),
    write('package.json', manifest),
    feeCode(1, "require('one')"),
  ];
  const w = await world({ files, agent: agentWith({ 'task:t1': task.join('') + tick('t1') + commit('Fee') }) });
  await exits(0, w.cplat('ship', '012', '--yes'));
  expect(w.sh('git ls-files')).not.toContain('node_modules');
});
