import { isAlive, pidOf } from '../../host/process/table.ts';
import type { LedgerEntry } from '../../ledger/entry.ts';
import type { FlatLedger } from '../../ledger/flat-ledger.ts';
import { recall } from '../../ledger/recall.ts';
import { sumTokens } from '../../ledger/tokens.ts';
import type { RunStatus } from '../../supervisor/state/status.ts';

/** The one-shot task that wrote last, if no run has written since. */
export function latestTask(ledger: FlatLedger): string | undefined {
  const [newest] = ledger.readBackward();
  return newest?.type.startsWith('pipeline.') ? newest.run : undefined;
}

/** How a one-shot task stands; undefined if `id` names none. One whose process was killed is over too. */
export function taskState(ledger: FlatLedger, id: string): 'running' | 'over' | undefined {
  const [last] = ledger.readBackward({ run: id, typePrefix: 'pipeline.' });
  return last && (typeof last.owner === 'string' && isAlive(last.owner) ? 'running' : 'over');
}

const STATES: Record<string, RunStatus['state']> = {
  approved: 'built',
  denied: 'denied',
  failed: 'escalated',
  error: 'escalated',
};
const SHOWN = ['at', 'run', 'taskName', 'branch', 'worktree', 'owner', 'outcome', 'reason', 'usd', 'durationMs'];

/** A task's two entries as one, with the time of the first. */
type Task = Partial<LedgerEntry>;

function everyTask(ledger: FlatLedger): Task[] {
  return recall<{ tasks: Task[] }>(ledger, 'every task', { typePrefix: 'pipeline.' }, (newestFirst, earlier) => {
    const tasks = new Map<unknown, Task>();
    for (const entries of [newestFirst, earlier?.tasks ?? []]) {
      for (const entry of entries) {
        const shown = Object.fromEntries(SHOWN.map((key) => [key, entry[key]]));
        const later = Object.entries(tasks.get(entry.run) ?? {}).filter(
          ([key, value]) => key !== 'at' && value !== undefined,
        );
        tasks.set(entry.run, { ...shown, ...Object.fromEntries(later) });
      }
    }
    return { tasks: [...tasks.values()] };
  }).tasks;
}

function statusOfTask(task: Task): RunStatus {
  const text = (key: string): string => (typeof task[key] === 'string' ? task[key] : '');
  const amount = (key: string): number => (typeof task[key] === 'number' ? task[key] : 0);
  const [run, outcome, owner, usd] = [text('run'), text('outcome'), text('owner'), amount('usd')];
  const running = !outcome && owner !== '' && isAlive(owner);
  const state = running ? 'running' : (STATES[outcome] ?? 'stopped');
  return {
    ...{
      run,
      command: 'run',
      state,
      spec: text('taskName'),
      branch: text('branch'),
      base: '',
      worktree: text('worktree'),
    },
    ...{ startedAt: text('at'), spentUsd: usd, spent: { usd, minutes: amount('durationMs') / 60_000, sessions: 1 } },
    ...{ tokens: sumTokens([]), budget: null, pr: null, flags: [], escalation: null, activity: null, units: [] },
    detail: text('reason') || null,
    pid: running ? pidOf(owner) : null,
    next: `cplat ledger ${run}`,
  };
}

/** The runs in their order, with the one-shot tasks among them by the time that they began. */
export function withTasks(ledger: FlatLedger, runs: RunStatus[]): RunStatus[] {
  const tasks = everyTask(ledger)
    .map(statusOfTask)
    .sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
  const all: RunStatus[] = [];
  for (const run of runs) {
    while ((tasks.at(-1)?.startedAt ?? '') > run.startedAt) all.push(...tasks.splice(-1));
    all.push(run);
  }
  return all.concat(tasks.reverse());
}
