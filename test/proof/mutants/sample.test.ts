import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { inTurn, spread } from '../../../src/proof/mutants/sample.ts';

test('under any budget, no group is two behind another unless it has run out', async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(8), { minLength: 1 }), fc.nat(30), (sizes, budget) => {
      const taken = inTurn(sizes.map((size, group) => Array(size).fill(group))).slice(0, budget);
      const counts = sizes.map((_, group) => taken.filter((each) => each === group).length);
      return counts.every((count, group) => count === sizes[group] || count >= Math.max(...counts) - 1);
    }),
    { seed: 1 },
  );
});

test('the first few of a spread list come from all over it', () => {
  const firsts = spread([...Array(100).keys()]).slice(0, 8);
  expect(new Set(firsts.map((index) => Math.floor(index / 25))).size).toBe(4);
});
