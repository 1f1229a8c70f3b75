// A project with several specs, and an honest agent for them. Spec n asks for lib/fee<n>.js, in one planned task.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash } from './model.ts';
import { until } from './processes.ts';
import type { Rig, Step } from './rig.ts';
import { commit, feeCode, shop, write } from './shop.ts';

export const idOf = (n: number) => `00${n}-fee${n}`;
export const specOf = (n: number) => `docs/specs/${idOf(n)}/spec.md`;
const planOf = (n: number) => `docs/specs/${idOf(n)}/plan.md`;
const testOf = (n: number) => `const { equal } = require('node:assert');
const { test } = require('node:test');
test('AC-00${n}.1 adds the fee', () => equal(require('../lib/fee${n}.js').fee(100), ${100 + n}));`;

export function night(count: number, config = '') {
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const base = Object.entries(shop({ config: `review: false\n${config}` }).files);
  const plan = (n: number) =>
    `---\ntasks:\n  - id: t${n}\n    title: Add a fee of ${n}\n    covers: [AC-00${n}.1]\n    check: node --test test/fee${n}.test.js\n    done: false\n---\n`;
  const files = Object.fromEntries([
    ...base.filter(([path]) => !path.startsWith('docs/')),
    ...numbers.flatMap((n) => [
      [specOf(n), `# Fee ${n}\n\n- AC-00${n}.1: lib/fee${n}.js adds ${n} to a price.\n`],
      [planOf(n), plan(n)],
    ]),
  ]);
  const numberOf = ({ prompt }: Pick<Step, 'prompt'>) => Number(/00(\d+)-fee\d/.exec(prompt)?.[1]);
  const script = (step: Step) => {
    const n = numberOf(step);
    if (step.unit === 'red-tests') return write(`test/fee${n}.test.js`, testOf(n)) + commit(`Test a fee of ${n}`);
    const tick = `sed 's/done: false/done: true/' ${planOf(n)} > plan.tmp; mv plan.tmp ${planOf(n)}\n`;
    return feeCode(n) + tick + commit(`Add a fee of ${n}`);
  };
  const honest = (step: Step) => (step.turn === 0 ? bash(script(step)) : undefined);
  return { files, honest, script, numberOf };
}

/** Resolves to the entry with which a supervisor of the queue signs off, the `nth` such. */
export async function morning(rig: Rig, nth = 1) {
  const entry = await until(() => rig.ledger('queue.ended')[nth - 1], { patienceMs: 150_000, everyMs: 100 });
  if (!entry) throw new Error(readFileSync(join(rig.repo, '.git/cplat/run-queue/queue.log'), 'utf8'));
  return entry;
}

export async function states(rig: Rig) {
  const runs: { run: string; state: string }[] = await rig.status('--all');
  return runs.toSorted((a, b) => a.run.localeCompare(b.run)).map(({ state }) => state);
}
