import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from '../support/machine.ts';
import { BRANCH, RUN, shop } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const SAMPLES = join(PROJECT, 'test/fixtures/v1');

test('state that version 1 stored is shown as it was, and its killed run is continued', async () => {
  const w = await world({ files: { 'README.md': '' }, agent: shop().honest });
  const sample = (name) => readFileSync(join(SAMPLES, name), 'utf8').replaceAll('/scratch', w.root);
  w.write({ '.git/cplat/ledger.jsonl': sample('ledger.jsonl') });
  const { worktree } = w.ledger('run.started').at(-1);
  w.sh(`git fast-import --quiet --force < '${SAMPLES}/repository.fast-export'; git reset -q --hard
    git worktree add -q '${worktree}' ${BRANCH}`);
  w.write({ '.git/worktrees/work/cplat-units.json': sample('cplat-units.json') });
  const stored = JSON.parse(sample('cplat-units.json'));

  expect((await exits(0, w.cplat('ledger', '--all', '--json'))).stdout).toBe(sample('ledger.jsonl'));
  expect((await exits(0, w.cplat('ledger', '--all'))).out).toMatch(/escalated[\s\S]*pipeline\.ended[\s\S]*job\.ended/);
  const landed = await w.status('011');
  expect(landed).toMatchObject({ state: 'landed', spent: { sessions: 5, usd: expect.closeTo(0.0048, 6) } });
  expect(landed.units.map(({ status }) => status)).toEqual(['done', 'skipped', 'done', 'skipped', 'done', 'done']);
  const killed = await w.status(RUN);
  expect(killed).toMatchObject({ state: 'stopped', next: `cplat resume ${RUN}` });
  expect(killed.units.slice(0, 3)).toMatchObject(stored.units.slice(0, 3));

  await exits(0, w.cplat('resume'));
  expect(w.units()).toEqual(['task:t2', 'verification']);
  expect(await w.status(RUN)).toMatchObject({ state: 'landed', spent: { sessions: 6 } });
  expect(w.sh('node --test >/dev/null && ls lib')).toBe('fee1.js\nfee2.js\nprice.js');
});
