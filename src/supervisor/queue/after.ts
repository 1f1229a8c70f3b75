import { Refusal } from '../../host/errors.ts';
import { isAncestor } from '../../host/git/run.ts';
import { tryLock } from '../../host/process/lock.ts';
import type { RunOptions } from '../../ledger/run-events.ts';
import { everyStanding } from '../state/every-run.ts';
import type { History } from '../state/history.ts';
import { type RunStore, SUPERVISOR_LOCK } from '../state/run-store.ts';
import { statusFromLedger } from '../state/status.ts';
import { leave, placeOf } from './queue.ts';

/** What `--after` makes of a new run's start. */
export interface Parent {
  id: string;
  base: string;
  /** Undefined where the base is the place to begin: the parent has landed on it, or has yet to have its turn. */
  commit?: string;
}

function whyDenied(id: string, parent: string): string {
  return `${id} builds on ${parent}, which was denied.\nSend that one back: cplat deny ${parent} --reason "<what to change>"\nOr end this one too: cplat deny ${id}`;
}

function refuseCycle(store: RunStore, id: string, parent: History): void {
  const chain = [id];
  for (let next: History | undefined = parent; next; next = store.load(next.options.after ?? '')) {
    const seen = chain.includes(next.id);
    chain.push(next.id);
    if (next.id === id)
      throw new Refusal(
        `A run cannot come after itself: ${chain.join(' after ')}.\nLeave --after out, or name another run.`,
      );
    if (seen || next.ended?.state === 'landed' || !next.options.after) return;
  }
}

/** `later`: the run is only being queued, so it is enough that its parent is on its way. */
export async function parentOf(
  store: RunStore,
  id: string,
  { after, base: typed }: Partial<RunOptions>,
  later: boolean,
): Promise<Parent | undefined> {
  if (after === undefined) return undefined;
  const history = store.find(after);
  refuseCycle(store, id, history);
  const { run, state, base, next } = statusFromLedger(store, history);
  if (typed !== undefined && typed !== base)
    throw new Refusal(`${run} lands on ${base}, and so must a run that builds on it.\nLeave --base out.`);
  if (state === 'denied') throw new Refusal(`${run} was denied, so nothing can build on it.\nType: ${next}`);
  const verified = history.checkpoints.get('verification')?.commit;
  if (state === 'landed') {
    // What a pull request has landed is on the local base only after a `git pull`.
    const isHere =
      !history.options.pr || !verified || (await isAncestor(store.repository.root, verified, `refs/heads/${base}`));
    return { id: run, base, commit: isHere ? undefined : verified };
  }
  if (state === 'queued' || state === 'running') {
    if (later) return { id: run, base };
    throw new Refusal(
      `${run} is ${state}, so it has no verified branch to build on yet.\nAdd --detach, to queue this run behind it.`,
    );
  }
  if (!verified)
    throw new Refusal(`${run} is ${state}, so it has no verified branch to build on.\nFinish it first: ${next}`);
  return { id: run, base, commit: verified };
}

/** Stops the runs that build on one which has been denied, and those that build on them. Returns a line about each. */
export async function stopFollowers(store: RunStore, denied: string): Promise<string[]> {
  const runs = everyStanding(store).map(({ status }) => status);
  const since = store.find(denied).startedAt;
  const doomed = new Set([denied]);
  for (const parent of doomed)
    for (const { run, after, state, startedAt } of runs)
      if (after === parent && (startedAt >= since || placeOf(store, run)) && state !== 'landed' && state !== 'denied')
        doomed.add(run);
  doomed.delete(denied);
  for (const run of doomed) {
    using lock = await tryLock(store.dirOf(run), SUPERVISOR_LOCK);
    leave(store, run);
    const ended = { type: 'run.ended', state: 'stopped', detail: whyDenied(run, denied) };
    store.ledger.append({ run, ...(lock.held ? ended : { type: 'stop' }) });
  }
  return [...doomed].map((run) => `Stopped ${run}, which builds on it.`);
}

/** No session is spent on a run that can no longer land. */
export function refuseIfParentDenied(store: RunStore, { id, options, startedAt }: History): void {
  const parent = options.after === undefined ? undefined : store.load(options.after);
  // A later run under the parent's id, as of a task list, is not the one that was built on.
  if (parent?.ended?.state === 'denied' && parent.startedAt <= startedAt) throw new Refusal(whyDenied(id, parent.id));
}
