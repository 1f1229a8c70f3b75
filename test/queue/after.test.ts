import { expect, test } from 'vitest';
import { bash } from '../support/model.ts';
import { idOf, morning, night, states } from '../support/night.ts';
import { exits, world } from '../support/world.ts';

async function stacked(...parentFlags) {
  const { files, honest } = night(2);
  const w = await world({ files, agent: honest });
  await exits(0, w.cplat('ship', '1', '--detach', ...parentFlags));
  await exits(0, w.cplat('ship', '2', '--detach', '--after', '1'));
  return w;
}

test('a run builds on one that is not approved yet, and lands only after it', async () => {
  const w = await stacked();
  await morning(w);
  expect(await states(w)).toEqual(['waiting', 'waiting']);
  w.sh(`git merge-base --is-ancestor feature/${idOf(1)} feature/${idOf(2)}`);
  const { diffstat } = JSON.parse((await w.cplat('review', '2', '--json')).stdout);
  expect(diffstat.files).toBe(3);

  expect((await exits(3, w.cplat('approve', '2'))).out).toContain(`cplat approve ${idOf(1)}`);
  expect(w.landed()).toBe(false);
  w.sh('echo news > NEWS.md; git add NEWS.md; git commit -qm News');
  await exits(0, w.cplat('approve', '1'));
  await exits(0, w.cplat('approve', '2'));
  expect(w.sh('ls lib NEWS.md')).toMatch(/NEWS[\s\S]*fee1[\s\S]*fee2/);
  expect(w.sessions).toHaveLength(4);
});

test('after a squashed parent, only its own commits land, and no session is spent on that', async () => {
  const w = await stacked('--squash');
  await morning(w);
  await exits(0, w.cplat('approve', '1'));
  // As a kill halfway through carrying them over would leave the worktree.
  w.sh(`git rebase --exec false --onto main feature/${idOf(1)} || true`, (await w.status('2')).worktree);
  await exits(0, w.cplat('approve', '2'));
  expect(w.sh('git log --format=%s main').split('\n')).toEqual([
    'Add a fee of 2',
    'Test a fee of 2',
    expect.any(String),
    'Start',
  ]);
  expect(w.sessions).toHaveLength(4);
  expect(JSON.parse((await w.cplat('review', '2', '--json')).stdout).diffstat.files).toBe(3);
});

test('a denial stops what builds on it', async () => {
  const w = await stacked();
  await morning(w);
  await exits(0, w.cplat('deny', '1'));
  expect(await states(w)).toEqual(['denied', 'stopped']);
  await exits(2, w.cplat('approve', '2'));
  expect((await exits(2, w.cplat('resume', '2'))).out).toContain('which was denied');
  expect(w.landed()).toBe(false);
});

test('a run cannot come after itself, and does not begin on one that has stalled', async () => {
  const { promise: released, resolve: release } = Promise.withResolvers();
  const w = await world({ files: night(3).files, agent: () => released });
  await exits(0, w.cplat('ship', '1', '--detach'));
  await exits(0, w.cplat('ship', '2', '--detach', '--after', '1'));
  await exits(0, w.cplat('ship', '3', '--detach', '--after', '2'));
  for (const parent of ['2', '3'])
    expect((await exits(2, w.cplat('ship', '2', '--detach', '--after', parent))).out).toContain('after itself');
  release();
  await morning(w);
  expect(await states(w)).toEqual(['escalated', 'stopped', 'stopped']);
  expect((await w.status('2')).detail).toContain(`Finish it first: cplat resume ${idOf(1)}`);
  expect(w.sessions).toHaveLength(2);
});

test('a change to a landed run is a new run that knows the old spec', async () => {
  const { files, honest } = night(1);
  const w = await world({
    files,
    agent: (step) => (step.unit === 'plan' ? bash('cplat done --blocked "Seen"') : honest(step)),
  });
  await exits(0, w.cplat('ship', '1', '--yes'));
  expect((await exits(2, w.cplat('note', 'Round up'))).out).toContain(`cplat deny ${idOf(1)} --reason 'Round up'`);
  expect((await exits(2, w.cplat('open'))).out).toContain(`cplat deny ${idOf(1)} --reason`);
  await exits(1, w.cplat('deny', '--reason', 'Round up'));
  const { unit, requests } = w.sessions.at(-1);
  expect(unit).toBe('plan');
  expect(JSON.stringify(requests[0].body)).toMatch(/Round up.*lib\/fee1.js adds 1 to a price/);
  expect((await w.status('--all')).map(({ state }) => state)).toEqual(['escalated', 'landed']);
});

test('status --all shows the tasks of cplat run', async () => {
  const w = await world({
    files: night(1).files,
    agent: ({ turn }) => (turn ? undefined : bash('echo more >> README.md')),
  });
  await exits(0, w.cplat('run', 'Say more', '--yes'));
  expect(await w.status('--all')).toMatchObject([{ command: 'run', spec: 'Say more', state: 'built' }]);
  expect((await w.cplat('status', '--all')).out).toMatch(/say-more.* built +task/);
});
