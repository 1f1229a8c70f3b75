import { setTimeout as sleep } from 'node:timers/promises';
import { stateHome } from '../files/files.ts';
import { isWithin } from '../files/paths.ts';
import { type ProcessId, type ProcessRow, type ProcessTable, processTable } from './table.ts';

/**
 * Every process that cplat starts has this variable, and hands it on. It finds the ones that left their process
 * group or lost their parent. The owner is part of the name, so a cplat inside a cplat keeps both marks.
 */
export function markName(owner: ProcessId): string {
  return `CPLAT_JOB_${owner}`;
}

/** A signal, and how long its targets get to exit before the next one. */
type Ladder = [signal: NodeJS.Signals | 0, waitMs: number][];

const AT_ONCE: Ladder = [
  ['SIGTERM', 1000],
  ['SIGKILL', 2000],
];
/** On SIGINT claude reports its spend. */
const INTERRUPT_FIRST: Ladder = [['SIGINT', 300], ...AT_ONCE];
/** A git command that is cut short can leave a checkout half updated. */
const LET_FINISH: Ladder = [[0, 1000], ...AT_ONCE];

export type JobKind = 'git' | 'work';

function withDescendants(rows: ProcessRow[], isRoot: (row: ProcessRow) => boolean): Set<number> {
  const found = new Set(rows.filter(isRoot).map(({ pid }) => pid));
  for (const pid of found) for (const row of rows) if (row.parent === pid) found.add(row.pid);
  found.delete(process.pid);
  return found;
}

/** @internal */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): void {
  try {
    process.kill(pid, signal);
  } catch {
    // Already gone, which is what was wanted.
  }
}

/**
 * macOS hides the environment of its own programs, such as sh and sleep, and with it their mark. One that has lost its
 * parent too is known by where it works. Only cplat's own checkouts count: the operator's programs work in any other.
 */
function unmarkedOrphans(rows: ProcessRow[], folders: string[], table: ProcessTable): number[] {
  const orphans = rows.filter(({ parent, environment }) => parent === 1 && environment?.includes('PATH=') === false);
  const own = orphans.length > 0 ? folders.filter((folder) => isWithin(folder, stateHome())) : [];
  if (own.length === 0) return [];
  return [...table.foldersOf(orphans.map(({ pid }) => pid))]
    .filter(([, cwd]) => own.some((folder) => isWithin(cwd, folder)))
    .map(([pid]) => pid);
}

/** Besides its mark, what a job's processes are known by. */
interface Traces {
  groups: number[];
  folders: string[];
}

/** How many times to look again for a process whose environment could not be read yet. */
const SECOND_LOOKS = 20;

async function sweep(
  owner: ProcessId,
  job: string,
  ladder: Ladder,
  { groups, folders }: Traces,
  table: ProcessTable,
): Promise<void> {
  const mark = `${markName(owner)}=${job}`;
  let targets = new Set<number>();
  let secondLooks = 0;
  for (const [signal, waitMs] of ladder) {
    const signalled = new Set<number>();
    // Most are gone within a millisecond, as a sandbox's first process is.
    let pauseMs = 0;
    for (const deadline = performance.now() + waitMs; performance.now() < deadline; await sleep(pauseMs)) {
      pauseMs = Math.min(2 * pauseMs + 1, 10);
      const rows = table.youngerThan(owner);
      const known = new Set([...targets, ...unmarkedOrphans(rows, folders, table)]);
      targets = withDescendants(
        rows,
        (row) => groups.includes(row.group) || known.has(row.pid) || row.environment?.includes(mark) === true,
      );
      const unsure = rows.some(({ environment }) => environment === undefined);
      if (targets.size === 0 && (!unsure || secondLooks++ >= SECOND_LOOKS)) return;
      for (const pid of targets) if (!signalled.has(pid)) signalProcess(pid, signal);
      for (const pid of targets) signalled.add(pid);
    }
  }
}

/** Ends one job: its process group, whatever carries its mark, and their descendants. */
export function endJob(
  owner: ProcessId,
  job: string,
  group: number | undefined,
  table = processTable,
  folder?: string,
): Promise<void> {
  return sweep(
    owner,
    job,
    AT_ONCE,
    { groups: group === undefined ? [] : [group], folders: folder ? [folder] : [] },
    table,
  );
}

/** Ends everything that a dead cplat left running. `groups` finds work that has emptied its environment. */
export async function endOrphansOf(owner: ProcessId, groups: number[] = []): Promise<void> {
  const folders = [...processTable.foldersOf(groups).values()];
  await Promise.all([
    sweep(owner, 'work' satisfies JobKind, INTERRUPT_FIRST, { groups, folders }, processTable),
    sweep(owner, 'git' satisfies JobKind, LET_FINISH, { groups: [], folders: [] }, processTable),
  ]);
}
