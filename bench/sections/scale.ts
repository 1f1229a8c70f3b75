// The proof and the queue, on a small input and on each kind of large one.
import type { Argv, Files } from '../../test/support/machine.ts';
import { figure, heading, progress, range, table } from '../report.ts';
import { type Arena, openArena } from '../stage/arena.ts';
import { watchMemory } from '../stage/footprint.ts';
import { CPLAT } from '../stage/tools.ts';

const QUEUED = 100;
const lines = (count: number, line: (n: number) => string) => range(count).map(line).join('\n');
const HEADER = "const { equal } = require('node:assert');\nconst { test } = require('node:test');\n";

/** `count` functions of five lines each, with one test for all. */
function change(count: number): Files {
  return {
    'lib/fees.js': lines(
      count,
      (n) => `exports.fee${n} = (price) => {\n  if (price > 100) return 0;\n  return price + ${n + 1};\n};\n`,
    ),
    'test/fees.test.js': `${HEADER}test('fees', () => {
  for (let n = 0; n < ${count}; n++) {
    equal(require('../lib/fees.js')['fee' + n](100), 101 + n);
    equal(require('../lib/fees.js')['fee' + n](101), 0);
  }
});\n`,
  };
}

const olderTests = (count: number): Files => ({
  'test/many.test.js': `${HEADER}for (let n = 0; n < ${count}; n++) test('older ' + n, () => equal(n, n));\n`,
});

async function timed(arena: Arena, argv: Argv) {
  const running = arena.start(argv);
  const memory = watchMemory(running.child.pid, { everyMs: 50 });
  const { code, ms, out } = await running;
  if (code !== 0) throw new Error(`${argv.join(' ')} exited ${code}:\n${out}`);
  return { ms, out, mb: memory().supervisorMb };
}

async function proofs(files: number) {
  const cases: [label: string, files: number, before: Files, after: Files][] = [
    ['A five-line change', 100, {}, change(1)],
    ['A 5,000-line change', 100, {}, change(1000)],
    ['10,000 older tests', 100, olderTests(10_000), change(1)],
    [`${figure(files)} files`, files, {}, change(1)],
  ];
  const rows = [];
  for (const [label, size, before, after] of cases) {
    progress(label);
    const arena = await openArena({ files: size });
    arena.reset({ ...before, 'cplat.yaml': 'gates: { test: node --test test/*.test.js }\n' });
    arena.write(after);
    arena.sh('git switch -qc change; git add -A; git commit -qm Change');
    const gate = await timed(arena, ['sh', '-c', 'node --test test/*.test.js']);
    const [binary, node] = [
      await timed(arena, [...CPLAT.binary, 'prove']),
      await timed(arena, [...CPLAT.Node, 'prove']),
    ];
    const mutants = / of (\d+) mutants/.exec(binary.out)?.[1];
    rows.push([label, gate.ms, mutants, binary.ms, binary.mb, node.ms, node.mb]);
    arena.close();
  }
  table(['`cplat prove`', 'The tests once, ms', 'Mutants', 'Binary, ms', 'MB', 'Node, ms', 'MB'], rows);
}

async function queue() {
  const ids = range(QUEUED).map((n) => `${n + 100}`);
  const commands = [
    `headless ship ${ids.join(' ')} --detach`,
    'ship 999 --detach',
    'queue',
    'status',
    'status --all',
    'review --all',
  ];
  const arena = await openArena({ files: 100 });
  // The first run's session never ends, so the rest stay queued.
  arena.script = () => ({ hang: true });
  const specs = [...ids, '999'].map((id) => [`docs/specs/${id}-fee/spec.md`, `# Fee ${id}\n\n- AC-${id}.1: a fee.\n`]);
  const rows = commands.map((command) => [`\`${command.replace(/( \d+){2,}/, ' …')}\``] as (string | number)[]);
  for (const cplat of Object.values(CPLAT)) {
    arena.reset({ ...Object.fromEntries(specs), 'cplat.yaml': 'gates: { test: npm test }\n' });
    for (const [index, command] of commands.entries())
      rows[index]?.push((await timed(arena, [...cplat, ...command.split(' ')])).ms);
  }
  arena.close();
  table([`With ${QUEUED} queued runs`, 'Binary, ms', 'Node, ms'], rows);
}

export async function scale({ files = 100_000 }: { files?: number }) {
  heading('The proof and the queue, at scale');
  await proofs(files);
  await queue();
}
