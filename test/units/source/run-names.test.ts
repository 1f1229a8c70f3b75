import { expect, test } from 'vitest';
import { world } from '../../support/world.ts';

const started = (run) => ({
  ...{ v: 1, at: '2026-01-01T00:00:00.000Z', run, type: 'run.started', command: 'ship' },
  ...{ options: { yes: false, pr: false, allowRed: false, budget: {} }, adopted: false },
  ...{ branch: `feature/${run}`, base: 'main', worktree: '/none', root: '/none' },
  spec: { path: 'spec.md', dir: '.', siblings: [], argument: run, typedIn: '/none' },
});

async function withRuns(ids) {
  const w = await world({ files: { 'cplat.yaml': 'gates: { test: "true" }' } });
  w.write({ '.git/cplat/ledger.jsonl': ids.map((id) => `${JSON.stringify(started(id))}\n`).join('') });
  return w;
}

test('a run is named by the start of its id, unless the name fits another run better', async () => {
  const ids = ['001-fee', '10-fees-report', 'add-total-1a2b3c', 'add-tax-4d5e6f'];
  const w = await withRuns(ids);
  const runOf = async (name) => JSON.parse((await w.cplat('ledger', name, '--json')).stdout).run;
  expect(await Promise.all(['1', 'fee', 'fees', 'Add-To'].map(runOf))).toEqual([ids[0], ids[0], ids[1], ids[2]]);
  expect((await w.cplat('ledger', 'add-t')).out).toContain(`could mean ${ids[3]} or ${ids[2]}`);
});

test('a goal that is typed again finds the run that version 0.1 began under a long id', async () => {
  const id = 'add-a-total-of-the-cracked-pots-to-the-weekly-f28329';
  const w = await withRuns([id]);
  const goal = 'Add a total of the cracked pots to the weekly kiln report.';
  expect(JSON.parse((await w.cplat('ship', goal, '--dry-run', '--json')).stdout).run).toBe(id);
});
