import { expect, test } from 'vitest';
import { world } from '../../support/world.ts';

test('a run is named by the start of its id, unless the name fits another run better', async () => {
  const ids = ['001-fee', '10-fees-report', 'add-total-1a2b3c', 'add-tax-4d5e6f'];
  const started = (run) => ({
    ...{ v: 1, at: '2026-01-01T00:00:00.000Z', run, type: 'run.started', command: 'ship' },
    ...{ options: { yes: false, pr: false, allowRed: false, budget: {} }, adopted: false },
    ...{ branch: `feature/${run}`, base: 'main', worktree: '/none', root: '/none' },
    spec: { path: 'spec.md', dir: '.', siblings: [], argument: run, typedIn: '/none' },
  });
  const w = await world({ files: { 'README.md': '' } });
  w.write({ '.git/cplat/ledger.jsonl': ids.map((id) => `${JSON.stringify(started(id))}\n`).join('') });
  const runOf = async (name) => JSON.parse((await w.cplat('ledger', name, '--json')).stdout).run;
  expect(await Promise.all(['1', 'fee', 'fees', 'Add-To'].map(runOf))).toEqual([ids[0], ids[0], ids[1], ids[2]]);
  expect((await w.cplat('ledger', 'add-t')).out).toContain(`could mean ${ids[3]} or ${ids[2]}`);
});
