import { commitsOn } from '../../host/git/quick-query.ts';
import { isAlive } from '../../host/process/table.ts';
import { recall } from '../../ledger/recall.ts';
import type { Budget, Cause, EndState, RunCommand, Spent } from '../../ledger/run-events.ts';
import type { Tokens } from '../../ledger/tokens.ts';
import type { UnitRow } from '../../units/units-file.ts';
import type { Flag } from '../../units/verdict.ts';
import { flagsOf } from '../decide.ts';
import type { History } from './history.ts';
import { eventsSinceStart, historyOf, type RunStore } from './run-store.ts';
import { unitRows, withRunningUnit } from './unit-rows.ts';

/** What `status --json` prints. */
export interface RunStatus {
  run: string;
  /** `run` for a one-shot task, which only `status --all` shows. */
  command: RunCommand | 'run';
  state: EndState | 'running' | 'queued';
  spec: string;
  branch: string;
  base: string;
  /** The run that it builds on. */
  after?: string;
  worktree: string;
  pr: { number: number; url: string } | null;
  startedAt: string;
  spentUsd: number;
  spent: Spent;
  tokens: Tokens;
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

/** What the ledger alone says of a run. Plain data, so that the index can keep it. */
export interface Standing {
  /** As it would be with no supervisor alive and every checkpoint still on the branch. */
  status: RunStatus;
  ended: boolean;
  /** The process that will give a queued run its turn. */
  queuedBy?: string;
  ready: boolean;
  /** Where the branch left the base, until the run has landed. */
  origin?: string;
  /** A session whose end is not recorded, with the spend and time that are. */
  openSession?: { id: string; usd: number; durationMs: number };
  /** Units that the operator skipped, which stay so whatever becomes of the branch. */
  dropped: string[];
}

export function isFinished(state: RunStatus['state'] | undefined): boolean {
  return state === 'landed' || state === 'built' || state === 'denied';
}

export function nextCommand({ id, ready }: History, state: EndState): string | null {
  const commands: Record<EndState, string | null> = {
    stopped: `cplat resume ${id}`,
    escalated: `cplat resume ${id}`,
    waiting: `cplat approve ${id}`,
    built: `cplat ship ${id}`,
    denied: ready ? `cplat deny ${id} --reason "<what to change>"` : null,
    landed: null,
  };
  return commands[state];
}

export function standingOf(history: History): Standing {
  const { id, started, ready, ended, escalation, spent } = history;
  const state = ended?.state ?? 'stopped';
  const { number, url } = history.pr;
  const session = history.sessions.at(-1);
  const status: RunStatus = {
    run: id,
    command: history.command,
    state,
    spec: started.spec.path,
    branch: started.branch,
    base: started.base,
    after: history.options.after,
    worktree: started.worktree,
    pr: number !== undefined && url !== undefined ? { number, url } : null,
    startedAt: history.startedAt,
    spentUsd: spent.usd,
    spent,
    tokens: history.tokens,
    budget: history.listing?.budget ?? null,
    flags: flagsOf(history),
    escalation:
      state === 'escalated' && escalation
        ? { unit: escalation.unit, reason: escalation.reason, cause: escalation.cause, detail: escalation.detail }
        : null,
    detail: ended?.detail ?? null,
    activity: null,
    pid: null,
    units: unitRows(history, { alive: false }),
    next: nextCommand(history, state),
  };
  return {
    status,
    ended: ended !== undefined,
    queuedBy: history.queued?.owner,
    ready: ready !== undefined,
    origin: history.checkpoints.get('land')?.landed ? undefined : ready?.origin,
    openSession:
      session && !session.ended
        ? { id: session.started.session, usd: session.usd, durationMs: session.durationMs }
        : undefined,
    dropped: [...history.skipped].filter((unit) => unit !== 'verification'),
  };
}

/** Quick however long the ledger is, and however much of it is this run's. Undefined if the run never started. */
export function recallStanding({ ledger }: RunStore, id: string): Standing | undefined {
  const filter = { run: id };
  return recall<Standing | undefined>(ledger, `standing ${id}`, filter, (newestFirst, earlier) => {
    const added = eventsSinceStart(newestFirst);
    if (earlier && added.length === 0) return earlier;
    const whole = added[0]?.type === 'run.started' ? added : recall(ledger, `events ${id}`, filter, eventsSinceStart);
    const history = historyOf(id, whole);
    return history && standingOf(history);
  });
}

/** Adds what the run's supervisor is doing, if it has one. */
export function liveStatus(store: RunStore, { status, ended, ready, openSession, queuedBy }: Standing): RunStatus {
  if (queuedBy) {
    const [detail, next] = isAlive(queuedBy) ? [null, 'cplat queue'] : ['The queue is paused.', 'cplat resume'];
    return { ...status, state: 'queued', escalation: null, detail, next };
  }
  if (ended) return status;
  const { run } = status;
  const pid = store.openedBy(run) ? undefined : store.supervisorPid(run);
  const live = store.readLive(run);
  const unrecorded = (what: 'usd' | 'durationMs'): number =>
    openSession && live?.session === openSession.id ? Math.max((live[what] ?? 0) - openSession[what], 0) : 0;
  const spentUsd = status.spentUsd + unrecorded('usd');
  const minutes = status.spent.minutes + unrecorded('durationMs') / 60_000;
  const counted = { ...status, spentUsd, spent: { ...status.spent, usd: spentUsd, minutes } };
  if (!pid) return counted;
  return {
    ...counted,
    state: 'running',
    activity: live?.activity || null,
    pid,
    units: ready ? withRunningUnit(status.units) : status.units,
    next: `cplat status ${run} --watch`,
  };
}

/** Without asking git, for the supervisor that has just finished. */
export function statusFromLedger(store: RunStore, history: History): RunStatus {
  return liveStatus(store, standingOf(history));
}

/** Also asks git, since a checkpoint stops counting the moment its commit leaves the branch. */
export function statusOf(store: RunStore, standing: Standing): RunStatus {
  const { status, origin, dropped } = standing;
  if (origin === undefined) return liveStatus(store, standing);
  // A deleted branch is put back by the next call, with its checkpoints.
  const commits = commitsOn(store.repository, origin, status.branch);
  const units = status.units.map((unit): UnitRow => {
    const counts = !unit.commit || !commits || commits.has(unit.commit);
    return counts ? unit : { ...unit, commit: null, status: dropped.includes(unit.id) ? 'skipped' : 'open' };
  });
  return liveStatus(store, { ...standing, status: { ...status, units } });
}
