import { Refusal } from '../../host/errors.ts';
import { tryLock } from '../../host/process/lock.ts';
import type { Secrets } from '../../host/text/secrets.ts';
import type { EventOf, RunCommand, RunOptions } from '../../ledger/run-events.ts';
import { newItems } from '../../units/source/list.ts';
import { Branch } from '../branch/branch.ts';
import { overrideBudget } from '../budget.ts';
import type { Call } from '../decide.ts';
import type { History } from '../state/history.ts';
import type { RunListener } from '../state/journal.ts';
import { type RunStore, SUPERVISOR_LOCK } from '../state/run-store.ts';
import type { Request } from './request.ts';
import { isCommittedAs, startsOver } from './spec-drift.ts';

/** One call of `ship`, `build`, `resume`, `approve` or `deny --reason`. */
export interface Launch {
  store: RunStore;
  secrets: Secrets;
  listener: RunListener;
  signal: AbortSignal;
  /** Left out, it is the run's own. */
  command?: RunCommand;
  /** The options typed in this call. The rest are the run's own. */
  options: Partial<RunOptions>;
  call: Call;
  /** The operator's answer at the interrupt gate. */
  answer?: EventOf<'approval'>;
}

/** A call that had no reason to start a run. */
export interface Idle {
  idle: string;
  history?: History;
}

export async function holdRun(store: RunStore, id: string): Promise<Disposable> {
  const lock = await tryLock(store.dirOf(id), SUPERVISOR_LOCK);
  if (lock.held) return lock;
  if (store.openedBy(id))
    throw new Refusal(
      `${id} is held by cplat open (pid ${lock.holderPid}).\nLeave that session, then type this again.`,
    );
  throw new Refusal(
    `Another supervisor (pid ${lock.holderPid}) is running ${id}.\nWatch it: cplat status ${id} --watch\nEnd it: cplat stop --run ${id}`,
  );
}

export function isInFlight(history: History | undefined): history is History {
  return history?.ready !== undefined && history.ended?.state !== 'landed';
}

/** The run that `ship` or `build` would continue, if there is one. */
export async function runToContinue(store: RunStore, history: History | undefined): Promise<History | undefined> {
  if (!isInFlight(history)) return undefined;
  if (history.ended?.state !== 'denied') return history;
  await using branch = new Branch(store.repository.root, history.started.branch);
  return (await startsOver(store, history, branch)) ? undefined : history;
}

/** Whether the operator's spec is the one that this run has already landed. */
export async function hasLanded(
  history: History | undefined,
  branch: Branch,
  { texts, source }: Request,
): Promise<boolean> {
  if (history?.ended?.state !== 'landed' || !history.ready) return false;
  const isAsAt = async (commit: string | undefined): Promise<boolean> => {
    for (const [{ path }, text] of texts) if (!(await isCommittedAs(branch, commit, path, text))) return false;
    return true;
  };
  if (await isAsAt(history.ready.commit)) return true;
  if (!(await isAsAt(history.checkpoints.get('land')?.commit))) return false;
  // What was added on the base while the run went on has landed as text, and no task has covered it.
  const begun = await branch.sourceAt(history.ready.commit, history.started.spec);
  return newItems(begun?.items ?? [], source.items).length === 0;
}

export function optionsFor(earlier: RunOptions, typed: Partial<RunOptions>): RunOptions {
  return { ...earlier, ...typed, budget: overrideBudget(earlier.budget, typed.budget ?? {}) };
}
