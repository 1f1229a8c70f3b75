import { commitsSince } from '../host/git/query.js';
import type { Budget, Cause, EndState, RunCommand } from '../ledger/run-events.js';
import type { UnitRow } from '../units/units-file.js';
import type { Flag } from '../units/verdict.js';
import { flagsOf } from './decide.js';
import type { History } from './history.js';
import type { RunStore } from './run-store.js';
import { unitRows } from './unit-rows.js';

/** What `status --json` prints. */
export interface RunStatus {
  run: string;
  command: RunCommand;
  state: EndState | 'running';
  spec: string;
  branch: string;
  base: string;
  worktree: string;
  startedAt: string;
  spentUsd: number;
  spent: Budget;
  budget: Budget | null;
  flags: Flag[];
  escalation: { unit?: string; reason: string; cause: Cause; detail?: string } | null;
  /** Why it stopped or waits. */
  detail: string | null;
  /** What a running supervisor is doing. */
  activity: string | null;
  pid: number | null;
  units: UnitRow[];
  /** The command to type next. */
  next: string | null;
}

export function nextCommand({ id, ready }: History, state: RunStatus['state']): string | null {
  const commands: Record<RunStatus['state'], string | null> = {
    running: `cplat status ${id} --watch`,
    stopped: `cplat resume ${id}`,
    escalated: `cplat resume ${id}`,
    waiting: `cplat approve ${id}`,
    built: `cplat ship ${id}`,
    denied: ready ? `cplat deny ${id} --reason "<what to change>"` : null,
    landed: null,
  };
  return commands[state];
}

/** From the ledger alone, for a list of many runs or for the supervisor that has just finished. */
export function statusFromLedger(store: RunStore, history: History, onBranch?: (commit: string) => boolean): RunStatus {
  const { id, started, ended, escalation } = history;
  const pid = ended ? undefined : store.supervisorPid(id);
  const state = ended?.state ?? (pid ? 'running' : 'stopped');
  const live = ended ? undefined : store.readLive(id);
  const session = history.sessions.at(-1);
  const unrecorded =
    session && !session.ended && live?.session === session.started.session ? (live.usd ?? 0) - session.usd : 0;
  const spent = { ...history.spent, usd: history.spent.usd + Math.max(unrecorded, 0) };
  return {
    run: id,
    command: history.command,
    state,
    spec: started.spec.path,
    branch: started.branch,
    base: started.base,
    worktree: started.worktree,
    startedAt: history.startedAt,
    spentUsd: spent.usd,
    spent,
    budget: history.listing?.budget ?? null,
    flags: flagsOf(history),
    escalation:
      state === 'escalated' && escalation
        ? { unit: escalation.unit, reason: escalation.reason, cause: escalation.cause, detail: escalation.detail }
        : null,
    detail: ended?.detail ?? null,
    activity: (pid && live?.activity) || null,
    pid: pid ?? null,
    units: unitRows(history, { alive: pid !== undefined, onBranch }),
    next: nextCommand(history, state),
  };
}

/** Also asks git, since a checkpoint stops counting the moment its commit leaves the branch. */
export async function statusOf(store: RunStore, history: History): Promise<RunStatus> {
  const { ready, started, checkpoints } = history;
  const { root } = store.repository;
  if (!ready || checkpoints.get('land')?.landed) return statusFromLedger(store, history);
  // A deleted branch is put back by the next call, with its checkpoints.
  const commits = await commitsSince(root, ready.origin, `refs/heads/${started.branch}`).catch(() => undefined);
  return statusFromLedger(store, history, commits && ((commit) => commits.has(commit)));
}
