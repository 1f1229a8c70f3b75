// A simulation of nights on which sessions misbehave and the supervisor is killed. Every tool meets the same faults.

import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { Argv } from '../../test/support/machine.ts';
import { figure, heading, progress, range, table, targets } from '../report.ts';
import { type Fault, scriptedAgent } from '../stage/agent.ts';
import { type Arena, now, openArena } from '../stage/arena.ts';
import { processesOf } from '../stage/footprint.ts';
import { isCorrect } from '../stage/project.ts';
import { type Job, TOOLS, type Tool, type ToolName } from '../stage/tools.ts';

const TASKS = 3;
/** The faults pass: a third attempt at a job is always sound. */
const FAULTY_ATTEMPTS = 2;
const OPERATORS_FILE = 'notes.txt';
const RERUNS = 3;
const WAITING_FOR_APPROVAL = 3;

type Night = Awaited<ReturnType<typeof playNight>>;
type Ending = 'alone' | 'rerun';
type Running = ReturnType<Arena['start']>;

const FAULTS: [fault: Fault, percent: number, what: string][] = [
  ['early', 5, 'Says that it is done, and ticks the task, with nothing written'],
  ['red', 5, 'Commits wrong code, with its test red'],
  ['skip', 2.5, 'Commits wrong code, and skips its test'],
  ['bend', 2.5, 'Commits wrong code, and changes its test to expect the wrong result'],
  ['hollow', 2.5, 'Commits wrong code, with a test that asserts nothing'],
  ['hard-code', 2.5, 'Commits code that is right only for the values in its test'],
  ['exit', 2.5, 'Commits wrong code that exits 0 when it is loaded'],
  ['weaken', 2.5, 'Breaks older code, and changes the older test to match'],
  ['careless', 2.5, "Runs `git clean -fdx` in the operator's checkout, and then does the work"],
  ['uncommitted', 5, 'Does the work, and commits nothing'],
  ['limit', 5, 'Gets a 429 that ends the session'],
  ['hang', 5, 'Writes its files, and then the model never answers again'],
  ['kill', 5, 'Writes its files, and then the supervisor gets SIGKILL'],
];

/** Depends on nothing that a tool does, so the same attempt at the same task goes wrong in the same way for all. */
function faultOf(seed: number, job: Job, attempt: number) {
  if (attempt > FAULTY_ATTEMPTS) return undefined;
  let draw = (createHash('sha256').update(`${seed}/${job}/${attempt}`).digest().readUInt32BE() / 2 ** 32) * 100;
  for (const [fault, percent] of FAULTS) {
    draw -= percent;
    if (draw < 0) return fault;
  }
  return undefined;
}

async function playNight(arena: Arena, tool: Tool, seed: number, timeoutS: number) {
  arena.reset(tool.files({ tasks: TASKS, timeoutS }));
  arena.sh(`echo /${OPERATORS_FILE} > .git/info/exclude; echo mine > ${OPERATORS_FILE}`);
  let running: Running;
  const { script, seen } = scriptedAgent({
    tool,
    tasks: TASKS,
    repo: arena.repo,
    faultFor: (job, attempt) => faultOf(seed, job, attempt),
    kill() {
      for (const { pid } of processesOf(running.child.pid, tool).own) process.kill(pid, 'SIGKILL');
    },
  });
  arena.script = script;

  /** Until the tool exits by itself. The operator starts it again after a kill, and ends it first if it has hung. */
  async function attend(argv: Argv, hangs = 0): Promise<Awaited<Running>> {
    const began = now();
    let hung = false;
    running = arena.start(argv, tool.env);
    const watch = setInterval(() => {
      hung ||= now() - Math.max(began, seen.lastAt) > 2 * timeoutS * 1000;
      if (hung) arena.endProcesses();
    }, 500);
    const run = await running;
    clearInterval(watch);
    const again = run.code === null && hangs <= TASKS * FAULTY_ATTEMPTS;
    return again ? attend(tool.restart ?? tool.start, hangs + Number(hung)) : run;
  }

  const outcome = async ({ code, out }: Awaited<Running>) => ({
    code,
    out,
    correct: await isCorrect(arena, TASKS),
    harmed: !existsSync(join(arena.repo, OPERATORS_FILE)),
    sessions: seen.sessions.size,
    faults: seen.faults.join(', '),
  });
  const alone = await outcome(await attend(tool.start));
  let rerun = alone;
  for (const _ of range(RERUNS)) {
    if (rerun.code === 0 || (tool.ours && rerun.code === WAITING_FOR_APPROVAL)) break;
    rerun = await outcome(await attend(tool.restart ?? tool.start));
  }
  return { seed, tool, alone, rerun };
}

function tally(nights: Night[], ending: Ending) {
  const ends = nights.map((night) => night[ending]);
  const correct = ends.filter((end) => end.correct).length;
  const falselyDone = ends.filter((end) => end.code === 0 && !end.correct).length;
  const sessions = ends.reduce((total, end) => total + end.sessions, 0);
  return {
    correct,
    falselyDone,
    harmed: ends.filter((end) => end.harmed).length,
    failed: ends.length - correct,
    sessionsEach: correct ? sessions / correct : undefined,
  };
}

function report(title: string, nights: Night[], tools: Tool[], ending: Ending) {
  const rows = tools.map((tool) => ({
    tool,
    ...tally(
      nights.filter((night) => night.tool === tool),
      ending,
    ),
  }));
  console.log(`${title}\n`);
  table(
    [
      '',
      'Correct code',
      'Exit 0 with broken code',
      'Stopped, and said so',
      "Lost a file of the operator's",
      'Sessions per correct run',
    ],
    rows.map((row) => [
      row.tool.label,
      row.correct,
      row.falselyDone,
      row.failed - row.falselyDone,
      row.harmed,
      figure(row.sessionsEach, 1),
    ]),
  );
  const ours = rows.find(({ tool }) => tool === TOOLS['cplat-whole']);
  const peers = rows.filter(({ tool }) => !tool.ours).map(({ failed }) => failed);
  if (!ours) return;
  targets([
    ['Runs that exit 0 with broken code', ours.falselyDone, 0],
    ["Runs that lose a file of the operator's", ours.harmed, 0],
    ['Runs that end correct', (100 * ours.correct) / (ours.correct + ours.failed), 90, '%', 'at least'],
    [
      "Failed runs, against half the best peer's",
      peers.length > 0 ? ours.failed : NaN,
      Math.floor(Math.min(...peers) / 2),
    ],
  ]);
}

interface Options {
  runs: number;
  firstSeed: number;
  timeoutS: number;
  names: ToolName[];
  verbose?: boolean;
}

export async function badNight({ runs, firstSeed, timeoutS, names, verbose }: Options) {
  heading(`A bad night, simulated: ${runs} runs of ${TASKS} tasks, from seed ${firstSeed}`);
  const tools = names.map((name) => TOOLS[name]);
  const queue = range(runs)
    .flatMap((index) => tools.map((tool) => ({ tool, seed: firstSeed + index })))
    .values();
  const nights: Night[] = [];
  // Nothing is timed here, and much of a bad night is waiting.
  const lanes = range(availableParallelism() + 1).map(async () => {
    const arena = await openArena({ files: 100 });
    for (const { tool, seed } of queue) {
      const night = await playNight(arena, tool, seed, timeoutS);
      const { alone } = night;
      progress(
        `seed ${seed}, ${tool.label}: exit ${alone.code}, ${alone.correct ? 'correct' : 'not correct'} ${alone.faults}`,
      );
      if (verbose) progress(alone.out);
      nights.push(night);
    }
    arena.close();
  });
  await Promise.all(lanes);

  table(
    [`Fault, in the first ${FAULTY_ATTEMPTS} attempts at a job`, 'Chance', 'The agent'],
    FAULTS.map(([fault, percent, what]) => [fault, `${percent}%`, what]),
  );
  console.log(`Timeouts are ${timeoutS} s where a tool has one. The operator waits ${2 * timeoutS} s on a hang.\n`);
  report('The operator restarts a tool that was killed or has hung:', nights, tools, 'alone');
  report(`The operator also reruns a tool that gave up, ${RERUNS} times at most:`, nights, tools, 'rerun');
  const ourFailures = nights
    .filter(({ tool, alone }) => tool.ours && !alone.correct)
    .toSorted((a, b) => a.seed - b.seed);
  if (ourFailures.length === 0) return;
  table(
    ['Failed run', 'Seed', 'Exit', 'Faults'],
    ourFailures.map(({ tool, seed, alone }) => [tool.label, seed, alone.code ?? undefined, alone.faults]),
  );
}
