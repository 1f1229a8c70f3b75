import { bash } from '../support/model.ts';
import { feeCode, feeTest, shop, write } from '../support/shop.ts';
import { world } from '../support/world.ts';

export const GOAL = 'Add a fee of one';

const PLAN = `---
criteria: [{ id: AC-012.1, text: A fee of one is added }]
tasks:
  - { id: t1, title: 'feat: add a fee', files: [lib/fee1.js], covers: [AC-012.1], check: node test/fee1.test.js, done: false }
---`;

/** A shop whose agent answers any goal with one fee, in one session. */
export function goalWorld(config = '', gates = undefined) {
  const { files } = shop({ config: `review: false\n${config}`, gates });
  const script = `dir=docs/specs/$(basename "$(git branch --show-current)")
${write('$dir/plan.md', PLAN)}${write('test/fee1.test.js', feeTest(1))}${feeCode(1)}cplat done`;
  return world({ files, agent: ({ unit, turn }) => (unit === 'plan' && turn === 0 ? bash(script) : undefined) });
}
