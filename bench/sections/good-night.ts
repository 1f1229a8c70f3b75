// A night on which nothing goes wrong, at one size. The tools take turns, round by round.
import type { Argv } from '../../test/support/machine.ts';
import { figure, heading, median, progress, range, table, targets } from '../report.ts';
import { scriptedAgent } from '../stage/agent.ts';
import { type Arena, openArena } from '../stage/arena.ts';
import { watchMemory } from '../stage/footprint.ts';
import { ownTime, tap } from '../stage/own-time.ts';
import { isCorrect, ledgerLike } from '../stage/project.ts';
import { TOOLS, type Tool, type ToolName } from '../stage/tools.ts';

const LOOKS = 5;
const LARGE_REPOSITORY = 10_000;
const PATIENCE_MS_PER_TASK = 60_000;

type Field = keyof typeof COLUMNS;
type Figures = Partial<Record<Field, number>>;

async function timeLook(arena: Arena, tool: Tool, argv?: Argv) {
  if (!argv) return undefined;
  const looks = [];
  for (const _ of range(LOOKS)) looks.push(await arena.start(argv));
  const failed = tool.ours && looks.find(({ code }) => code !== 0);
  if (failed) progress(`${argv.join(' ')} failed: ${failed.out}`);
  return failed ? undefined : median(looks.map(({ ms }) => ms));
}

/** A `tapped` run gives own time and memory. Its wrappers and sampling cost time, so it gives no wall time. */
async function play(
  arena: Arena,
  tool: Tool,
  { tasks, fillLedger, tapped }: { tasks: number; fillLedger?: (arena: Arena) => void; tapped?: boolean },
): Promise<Figures> {
  arena.reset(tool.files({ tasks }));
  if (tool.ours) fillLedger?.(arena);
  const stamps = tapped && tap(arena);
  const { script, seen } = scriptedAgent({ tool, tasks });
  arena.script = script;
  const running = arena.start(tool.start, tool.env);
  const memory = tapped && watchMemory(running.child.pid, tool);
  const patience = setTimeout(arena.endProcesses, tasks * PATIENCE_MS_PER_TASK);
  const run = await running;
  clearTimeout(patience);
  const peaks = memory ? memory() : undefined;
  if (run.code !== 0 || !(await isCorrect(arena, tasks))) {
    throw new Error(`${tool.label} did not do the work (exit ${run.code}):\n${run.out}`);
  }
  progress(`${tool.label}${tapped ? ', tapped' : ''}: ${figure(run.ms / 1000, 1)} s`);
  return {
    requests: seen.requests,
    kb: seen.bytes / 1000,
    prefixes: seen.prefixes.size,
    ...(stamps ? { ...ownTime(stamps(), run), ...peaks } : { wallMs: run.ms, startMs: seen.firstAt - run.began }),
    statusMs: await timeLook(arena, tool, tool.status),
    ledgerMs: await timeLook(arena, tool, tool.ledger),
  };
}

/** Resolves to a function that gives an arena a ledger of that many entries, copied from a real run. */
export async function ledgerOf(entries: number) {
  const arena = await openArena({ files: 100 });
  await play(arena, TOOLS['cplat-whole'], { tasks: 5 });
  const fill = ledgerLike(arena, entries);
  arena.close();
  return fill;
}

async function timeWorktreeAdd(arena: Arena, round: number) {
  const { code, ms, out } = await arena.start(['git', 'worktree', 'add', '-q', '--detach', `../plain-${round}`]);
  if (code !== 0) throw new Error(out);
  return ms;
}

const COLUMNS = {
  requests: 'Requests',
  kb: 'KB sent',
  prefixes: 'Distinct prefixes',
  wallMs: 'Wall, ms',
  startMs: 'To first request, ms',
  perUnitMs: 'Own time a unit, ms',
  onceMs: 'Own time once, ms',
  statusMs: 'Status, ms',
  ledgerMs: '`ledger -n 20`, ms',
  supervisorMb: 'Supervisor, MB',
  helpersMb: 'Its helpers, MB',
};

function judge(
  of: (name: string, field: Field) => number,
  { files, worktreeAddMs, perUnitAtFive }: Record<'files' | 'worktreeAddMs' | 'perUnitAtFive', number>,
) {
  const leanest = (suffix: string) => {
    const sent = ['loop', 'ralphy', 'ralph-tui'].map((peer) => of(peer + suffix, 'kb')).filter(Number.isFinite);
    return sent.toSorted((a, b) => a - b)[0] ?? NaN;
  };
  const ratio = (field: Field, peer: string, theirs = field) => of('cplat', field) / of(peer, theirs);
  const withHelpers = (name: string) => of(name, 'supervisorMb') + of(name, 'helpersMb');
  targets([
    ['Bytes, to the leanest peer on its defaults', of('cplat', 'kb') / leanest(''), 0.3, '×'],
    ['Bytes, to the leanest tuned peer', of('cplat', 'kb') / leanest('-tuned'), 0.3, '×'],
    ['Bytes of a whole ship, to the leanest peer on its defaults', of('cplat-whole', 'kb') / leanest(''), 1, '×'],
    ['Bytes of a whole ship, to the leanest tuned peer', of('cplat-whole', 'kb') / leanest('-tuned'), 1, '×'],
    ['Distinct cacheable prefixes, once there is a plan', of('cplat', 'prefixes'), 1],
    ['Wall time, to the shell loop', ratio('wallMs', 'loop'), 1.25, '×'],
    ['Wall time on Node, to the shell loop', of('cplat-node', 'wallMs') / of('loop', 'wallMs'), 1.25, '×'],
    ['Wall time, to the tuned shell loop', ratio('wallMs', 'loop-tuned'), 1.25, '×'],
    ['Own time a unit', of('cplat', 'perUnitMs'), 40, ' ms'],
    ['Own time a unit on Node', of('cplat-node', 'perUnitMs'), 40, ' ms'],
    [
      'Own time a unit, to that at five tasks (a quarter is noise)',
      of('cplat', 'perUnitMs') / perUnitAtFive,
      1.25,
      '×',
    ],
    ["`status`, to ralphy's", ratio('statusMs', 'ralphy'), 0.5, '×'],
    ["`ledger -n 20`, to ralphy's status", ratio('ledgerMs', 'ralphy', 'statusMs'), 0.5, '×'],
    ['`status`', of('cplat', 'statusMs'), 45, ' ms'],
    ['`ledger -n 20`', of('cplat', 'ledgerMs'), 45, ' ms'],
    ['Supervisor memory', of('cplat', 'supervisorMb'), 60, ' MB'],
    ["Supervisor memory, to ralphy's", ratio('supervisorMb', 'ralphy'), 0.5, '×'],
    ["Supervisor memory with helpers, to ralphy's", withHelpers('cplat') / withHelpers('ralphy'), 0.5, '×'],
    [
      `Run start, to \`git worktree add\` (${figure(worktreeAddMs)} ms)`,
      files >= LARGE_REPOSITORY ? of('cplat', 'startMs') / worktreeAddMs : NaN,
      1.5,
      '×',
    ],
  ]);
}

interface Options extends Record<'tasks' | 'files' | 'entries' | 'rounds' | 'tappedRounds', number> {
  /** The tools for each kind of run. */
  timed: ToolName[];
  tapped: ToolName[];
  perUnitAtFive?: number;
}

/** Resolves to cplat's own time per unit. */
export async function goodNight({
  tasks,
  files,
  entries,
  rounds,
  tappedRounds,
  timed,
  tapped,
  perUnitAtFive = NaN,
}: Options) {
  heading(`A good night: ${tasks} tasks, ${figure(files)} files, ${figure(entries)} ledger entries`);
  const fillLedger = entries > 0 ? await ledgerOf(entries) : undefined;
  const arena = await openArena({ files });
  const runs: (Figures & { name: ToolName })[] = [];
  const worktreeAdds = [];
  for (const round of range(rounds)) {
    worktreeAdds.push(await timeWorktreeAdd(arena, round));
    const turns = [
      ...timed.map((name) => [name, false] as const),
      ...(round < tappedRounds ? tapped : []).map((name) => [name, true] as const),
    ];
    for (const [name, tapped] of turns) {
      runs.push({ name, ...(await play(arena, TOOLS[name], { tasks, fillLedger, tapped })) });
    }
  }
  arena.close();

  const of = (name: string, field: Field) => median(runs.filter((run) => run.name === name).map((run) => run[field]));
  const tools = Object.entries(TOOLS).filter(([name]) => of(name, 'kb'));
  console.log(`Medians. Rounds: ${rounds}; for own time and memory: ${Math.min(rounds, tappedRounds)}.\n`);
  table(
    ['', ...Object.values(COLUMNS)],
    tools.map(([name, { label }]) => [label, ...(Object.keys(COLUMNS) as Field[]).map((field) => of(name, field))]),
  );
  judge(of, { files, worktreeAddMs: median(worktreeAdds), perUnitAtFive });
  return of('cplat', 'perUnitMs');
}
