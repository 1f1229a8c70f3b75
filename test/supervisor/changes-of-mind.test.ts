import { expect, test } from 'vitest';
import { BRANCH, commit, feeCode, PLAN, RUN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const SPEC = `${SPEC_DIR}/spec.md`;
const unchecked = (options) => shop({ checks: false, gates: 'test: "true"', ...options });

test('work from before the run counts only while the branch has it, and a 5.5 state only until it lands', async () => {
  const { files, honest, work } = unchecked({ tasks: 1 });
  const w = await world({ files, agent: honest });
  w.sh(`git switch -qc ${BRANCH}\n${work['task:t1']}`);
  w.write({ '.git/cplat-ship.json': JSON.stringify({ spec: '012', branch: BRANCH, phase: 'pr' }) });
  await exits(3, w.cplat('ship', '012'));

  await exits(2, w.cplat('ship', '012', '--unit', 'task:t9'));
  await exits(0, w.cplat('ship', '012', '--unit', 'plan'));
  expect((await w.status()).state).toBe('waiting');

  w.sh(`git reset -q --hard main; git switch -q main; echo '- AC-012.2: more' >> ${SPEC}; ${commit('Ask for more')}`);
  w.sh(`git switch -q ${BRANCH}`);
  await exits(0, w.cplat('ship', '012', '--yes'));
  expect(w.units()).toEqual(['task:t1']);

  w.sh('git switch -q main');
  const { units, done } = JSON.parse((await w.cplat('ship', '012', '--dry-run', '--json')).stdout);
  expect(units.filter((unit) => !done.includes(unit))).toEqual(['plan', 'verification', 'land']);
});

test('a task finished before the freeze, and one skipped before its tests were written, cost no session', async () => {
  const { files, work, agentWith } = shop({ tasks: 2 });
  const ahead = `${work['red-tests']}${feeCode(1)}${commit('Add a fee')}${tick('t1')}${commit('Tick it')}`;
  const w = await world({ files, agent: agentWith({ 'red-tests': ahead }) });
  await exits(0, w.cplat('ship', '012', '--unit', 'plan'));
  await exits(0, w.cplat('skip', 't2'));
  await exits(0, w.cplat('ship', '012', '--yes'));
  expect(w.units()).toEqual(['red-tests']);
  expect(w.sh('ls test').split('\n')).toEqual(['fee1.test.js', 'price.test.js']);
});

test('rework follows that of an earlier run, and a plan that the operator commits meanwhile merges', async () => {
  const { files, plan, agentWith } = unchecked({ tasks: 1 });
  const { [PLAN]: _, ...committed } = files;
  const rework = write('lib/name.js', '') + tick('rework-2') + commit('Rename');
  const w = await world({ files: committed, agent: agentWith({ 'task:rework-2': rework }) });
  w.write({ [PLAN]: plan.replace('id: t1', 'id: rework-1').replace('done: false', 'done: true') });
  await exits(3, w.cplat('ship', '012'));
  await exits(3, w.cplat('deny', '--reason', 'Name it better'));
  w.sh(commit('Keep the plan'));
  await exits(0, w.cplat('approve'));
  expect(w.units()).toEqual(['task:rework-2']);
  expect(w.sh(`cat ${PLAN}`)).toContain('Name it better');
});

test('--max-runs counts the sessions of every spec in the call', async () => {
  const { files } = unchecked({ tasks: 1 });
  const w = await world({ files: { ...files, 'docs/specs/013-tax/spec.md': '# Tax\n' } });
  const { out } = await exits(1, w.cplat('headless', 'ship', RUN, '013', '--max-runs', '1'));
  expect(w.units()).toEqual(['task:t1']);
  expect(out).toContain('Stopped 013-tax');
});
