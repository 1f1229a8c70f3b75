import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { feeCode, feeTest, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

async function runWith(script, code) {
  const { files } = shop({ mutants: true, config: 'agent:\n  command: sh "$HOME/work"\n' });
  const w = await world({ files });
  w.write({ work: script }, w.home);
  const { stdout, out } = await exits(code, w.cplat('run', 'Add a fee', '--yes', '--json'));
  return { ...JSON.parse(stdout), out };
}

test('cplat run proves its work', async () => {
  const result = await runWith(feeCode(1) + write('test/fee1.test.js', feeTest(1)), 0);
  expect(result).toMatchObject({ outcome: 'approved', proof: { verdict: 'proved', tests: [{ after: 'passed' }] } });
});

test('--yes does not approve flagged work, and nothing is wiped', async () => {
  const { outcome, worktree, out } = await runWith(feeCode(1), 3);
  expect([outcome, existsSync(`${worktree}/lib/fee1.js`)]).toEqual(['flagged', true]);
  expect(out).toMatch(/the tests kill none[\s\S]*git merge/);
});
