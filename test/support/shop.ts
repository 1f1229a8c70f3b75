// A small project with a spec, and the shell commands of an agent that ships it honestly.
// Task n makes `fee(100)` in lib/fee<n>.js return 100 + n.
import { bash } from './model.ts';
import type { Agent } from './rig.ts';

export const RUN = '012-fees';
export const SPEC_DIR = `docs/specs/${RUN}`;
export const PLAN = `${SPEC_DIR}/plan.md`;
export const BRANCH = `feature/${RUN}`;

export const write = (path: string, text: string) =>
  `mkdir -p "$(dirname "${path}")"; cat > "${path}" <<'END'\n${text}\nEND\n`;
export const commit = (subject: string) => `git add -A; git commit -q -m "${subject}"\n`;
/** Replaces the task's `done: false` with the given lines. */
export const mark = (id: string, ...lines: string[]) =>
  `awk '$0 == "  - id: ${id}" { mine = 1 } mine && /done: false/ { $0 = "${lines.map((line) => `    ${line}`).join('\\n')}"; mine = 0 } 1' ${PLAN} > plan.tmp; mv plan.tmp ${PLAN}\n`;
export const tick = (id: string) => mark(id, 'done: true');
export const feeCode = (n: number, fee = n) => write(`lib/fee${n}.js`, `exports.fee = (price) => price + ${fee};`);
export const feeTest = (n: number, expected = 100 + n) => `const { equal } = require('node:assert');
const { test } = require('node:test');
test('AC-012.${n} adds the fee', () => equal(require('../lib/fee${n}.js').fee(100), ${expected}));`;

/**
 * `checks: false` gives a spec with no criteria and tasks with no checks; `planned` commits the plan on the base. Mutants
 * cost a test run each, so they are off unless they are asked for.
 */
export function shop({
  tasks = 2,
  checks = true,
  planned = true,
  config = 'review: false\n',
  gates = 'test: node --test',
  mutants = false,
} = {}) {
  const numbers = Array.from({ length: tasks }, (_, index) => index + 1);
  const entry = (n: number) => [
    `  - id: t${n}`,
    `    title: Add a fee of ${n}`,
    `    files: [lib/fee${n}.js]`,
    ...(checks ? [`    covers: [AC-012.${n}]`, `    check: node test/fee${n}.test.js`] : []),
    '    done: false',
  ];
  const plan = ['---', 'tasks:', ...numbers.flatMap(entry), '---', ''].join('\n');
  const wishes = numbers.map((n) => `- ${checks ? `AC-012.${n}: ` : ''}lib/fee${n}.js adds ${n} to a price.`);
  const files = {
    'package.json': `${JSON.stringify({ name: 'shop', scripts: { test: 'node --test' } }, null, 2)}\n`,
    'cplat.yaml': `gates:\n  ${gates}\n${mutants ? '' : 'mutants: 0\n'}${config}`,
    'README.md': '# Shop\n',
    'lib/price.js': 'exports.price = (cents) => cents / 100;\n',
    'test/price.test.js': `const { equal } = require('node:assert');
const { test } = require('node:test');
test('prices are in units', () => equal(require('../lib/price.js').price(250), 2.5));\n`,
    [`${SPEC_DIR}/spec.md`]: `# Fees\n\n${wishes.join('\n')}\n`,
    ...(planned && { [PLAN]: plan }),
  };
  const work: Record<string, string> = {
    plan: write(PLAN, plan) + commit('Plan the fees'),
    'red-tests': numbers.map((n) => write(`test/fee${n}.test.js`, feeTest(n))).join('') + commit('Test the fees'),
    ...Object.fromEntries(numbers.map((n) => [`task:t${n}`, feeCode(n) + tick(`t${n}`) + commit(`Add a fee of ${n}`)])),
    verification: write(`${SPEC_DIR}/verification.md`, '**Result:** pass') + commit('Review the fees'),
  };
  const honest: Agent = ({ unit, turn }) => (turn === 0 && work[unit] ? bash(work[unit]) : undefined);
  /**
   * The honest agent, but for the units named. Each is a function of the step, or a shell script for its first turn.
   */
  const agentWith =
    (odd: Record<string, string | Agent>): Agent =>
    (step) => {
      const script = odd[step.unit];
      if (script === undefined) return honest(step);
      if (typeof script === 'function') return script(step);
      return step.turn === 0 && script ? bash(script) : undefined;
    };
  return { files, plan, work, honest, agentWith };
}
