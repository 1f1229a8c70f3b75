import { Refusal } from '../../host/errors.ts';
import { adoptPaused, isPaused, readQueue, waitForPause } from '../../supervisor/queue/queue.ts';
import { requireReadyFor } from '../../supervisor/queue/ready.ts';
import { launchRun } from '../../supervisor/start/enter.ts';
import { runCalled } from '../../supervisor/state/run-names.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import { shipStatesInFlight } from '../../units/ship-state.ts';
import { detach, queueRun } from '../queue/add.ts';
import { workThrough } from '../queue/work.ts';
import { openStore } from '../store.ts';
import { type RunFlags, typedOptions } from './flags.ts';
import { runInTerminal } from './in-terminal.ts';
import { runSpec } from './ship.ts';

export async function resume(name: string | undefined, flags: RunFlags): Promise<number> {
  const store = openStore();
  await waitForPause(store);
  if (!flags.dryRun && meansQueue(store, name)) return resumeQueue(store, name, flags);
  const inherited = specOfShipState(store, name);
  if (inherited !== undefined) return runSpec('ship', inherited, flags);

  const { id, command, options, started, ready, ended } = store.find(name);
  if (ended?.state === 'denied') {
    throw new Refusal(
      `${id} was denied, which ended it.\nSend it back: cplat deny ${id} --reason "<what to change>"\nOr be asked again: cplat ship ${id}`,
    );
  }
  flags.after &&= store.resolve(flags.after);
  if (ready && flags.detach && !flags.dryRun) return detach([await queueRun(id, flags)], flags);
  if (ready && !flags.dryRun) return runInTerminal(flags, (launch) => launchRun(launch, id));
  // It never got past its pre-flight, so it starts over, from what the operator's checkout holds now.
  const budget = { ...options.budget, ...flags.budget };
  return runSpec(command, started.spec.argument, { ...options, ...flags, budget }, started.spec.typedIn);
}

/** Whether a paused queue is what the operator wants to go on with, and not a run that has stopped outside it since. */
function meansQueue(store: RunStore, name: string | undefined): boolean {
  const queue = readQueue(store);
  if (queue.length === 0) return false;
  const id = runCalled(store.ledger, name);
  const place = queue.find(({ run }) => run === id);
  if (place && !isPaused(place) && store.load(place.run)?.queued)
    throw new Refusal(
      `${id} is queued, and will have its turn.\nSee the queue: cplat queue\nTake it off: cplat stop ${id}`,
    );
  if (name !== undefined) return place !== undefined && isPaused(place);
  const [newest] = store.ledger.readBackward({ typePrefix: 'run.' });
  const cameLater = !place && newest !== undefined && newest.run === id && newest.type !== 'run.dequeued';
  const isResumable = ['stopped', 'escalated', undefined].includes(store.find(id).ended?.state);
  return queue.some(isPaused) && !(cameLater && isResumable);
}

/** Options that were typed are for the run that was named, or else for all. */
async function resumeQueue(store: RunStore, name: string | undefined, flags: RunFlags): Promise<number> {
  const history = store.find(name);
  if (flags.after !== undefined || flags.base !== undefined)
    throw new Refusal(
      'A queued run keeps its base, and the run that it builds on.\nLeave --base and --after out: cplat resume',
    );
  await requireReadyFor(store, history, typedOptions(flags));
  const call = { ...(flags.unit && { unit: flags.unit }), ...(flags.maxRuns && { maxRuns: flags.maxRuns }) };
  const typed = { options: typedOptions(flags), call };
  const runs = adoptPaused(store, (run) =>
    name === undefined || run === history.id ? typed : { options: {}, call: {} },
  );
  if (runs.length === 0) return resume(name, flags);
  return flags.detach
    ? detach(
        runs.map((queued) => ({ queued })),
        flags,
      )
    : workThrough(flags);
}

/** A 5.5 run has no entry in the ledger until cplat first continues it. */
function specOfShipState(store: RunStore, name: string | undefined): string | undefined {
  try {
    store.find(name);
    return undefined;
  } catch (error) {
    const states = error instanceof Refusal ? shipStatesInFlight(store.repository) : [];
    const state = states.find(({ spec }) => name === undefined || spec.includes(name) || name.includes(spec));
    if (!state) throw error;
    return state.spec;
  }
}
