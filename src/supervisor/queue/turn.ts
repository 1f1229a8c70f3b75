import { messageOf, Refusal } from '../../host/errors.ts';
import { lock } from '../../host/process/lock.ts';
import { Branch } from '../branch/branch.ts';
import { carryOn } from '../start/carry-on.ts';
import { type Idle, type Launch, optionsFor } from '../start/launch.ts';
import { startAfresh } from '../start/new-run.ts';
import type { History } from '../state/history.ts';
import { type RunStore, SUPERVISOR_LOCK } from '../state/run-store.ts';
import type { Outcome } from '../supervise.ts';
import { keepsPlace, leave, type Place, placeOf } from './queue.ts';
import { requireReadyFor } from './ready.ts';
import { savedRequest } from './snapshot.ts';

/** Takes a queued run as far as it goes. It then leaves the queue, unless the queue must pause for it. */
export async function takeTurn(launch: Launch, id: string): Promise<Outcome | Idle> {
  const { store } = launch;
  using _ = await lock(store.dirOf(id), SUPERVISOR_LOCK, launch.signal);
  const readTo = store.ledger.end();
  const [place, history] = [placeOf(store, id), store.load(id)];
  if (!place || !history || !keepsPlace(history)) {
    leave(store, id);
    return { idle: `${id} is no longer queued.`, history };
  }
  try {
    return await begin(launch, place, history, readTo);
  } catch (error) {
    const [ended] = store.ledger.read({ run: id, typePrefix: 'run.ended' }, readTo);
    if (!ended && !launch.signal.aborted) await recordRefusal(store, history, place, error);
    throw error;
  } finally {
    const after = store.load(id);
    if (!after || !keepsPlace(after)) leave(store, id);
  }
}

async function begin(launch: Launch, place: Place, history: History, readTo: number): Promise<Outcome | Idle> {
  const { store } = launch;
  const { command, options } = place;
  const call = { ...place.call, earlierRuns: launch.call.earlierRuns };
  if (history.ready) return await carryOn({ ...launch, command, options, call }, history, readTo);
  const request = savedRequest(store, history);
  await using branch = new Branch(store.repository.root, request.branch);
  const fixed = { ...optionsFor(history.options, options), base: history.started.base };
  return await startAfresh({ ...launch, command, options: fixed, call }, request, branch, history);
}

/** Nobody is there to read why it could not begin. A login that has lapsed would refuse every later run as well. */
async function recordRefusal(store: RunStore, history: History, { options }: Place, error: unknown): Promise<void> {
  const { id: run } = history;
  const isReady = await requireReadyFor(store, history, options).then(
    () => true,
    () => false,
  );
  const detail = messageOf(error);
  if (isReady && error instanceof Refusal)
    return void store.ledger.append({ run, type: 'run.ended', state: 'stopped', detail });
  const [reason, ...rest] = detail.split('\n');
  store.ledger.append({
    run,
    type: 'escalated',
    cause: isReady ? 'platform' : 'environment',
    reason,
    detail: rest.join('\n'),
  });
  store.ledger.append({ run, type: 'run.ended', state: 'escalated' });
}
