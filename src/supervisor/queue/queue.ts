import { setTimeout as sleep } from 'node:timers/promises';
import { Interrupted } from '../../host/process/signals.ts';
import { isAlive, ownId } from '../../host/process/table.ts';
import { recall } from '../../ledger/recall.ts';
import type { EventOf } from '../../ledger/run-events.ts';
import type { History } from '../state/history.ts';
import { asRunEvent, type RunStore } from '../state/run-store.ts';

/** A run's place in the queue. It keeps it while it runs, so that a kill or a reboot leaves it at the head. */
export type Place = Omit<EventOf<'run.queued'>, 'type'> & { run: string; at: string };

const LONGEST_PAUSING_MS = 15_000;
const TYPES = new Set(['run.queued', 'run.taken', 'run.dequeued', 'run.ended']);

/** In order. A run that is queued again stays where it was. */
export function readQueue({ ledger }: RunStore): Place[] {
  return recall<Place[]>(ledger, 'queue', { typePrefix: 'run.' }, (newestFirst, earlier = []) => {
    const places = new Map(earlier.map((place) => [place.run, place]));
    const entries = Iterator.from(newestFirst).filter(({ type }) => TYPES.has(type));
    for (const entry of entries.toArray().reverse()) {
      const { run } = entry;
      const [event, place] = [asRunEvent(entry), places.get(run)];
      if (event?.type === 'run.queued') places.set(run, { ...event, run });
      if (event?.type === 'run.taken' && place) places.set(run, { ...place, owner: event.owner });
      const isOver = event?.type === 'run.ended' && event.state !== 'stopped' && event.state !== 'escalated';
      if (isOver || event?.type === 'run.dequeued') places.delete(run);
    }
    return [...places.values()];
  });
}

export function placeOf(store: RunStore, id: string): Place | undefined {
  return readQueue(store).find(({ run }) => run === id);
}

/** Its owner has gone, and with it the environment to run in. Only `cplat resume` brings another. */
export const isPaused = ({ owner }: Place): boolean => !isAlive(owner);

export function awaitsTurn(store: RunStore, id: string): boolean {
  const place = placeOf(store, id);
  return place !== undefined && !isPaused(place);
}

export function enter({ ledger }: RunStore, { run, command, options, call, after }: Omit<Place, 'owner' | 'at'>): void {
  ledger.append({ run, type: 'run.queued', command, options, call, after, owner: ownId() });
}

export function leave(store: RunStore, run: string): void {
  if (placeOf(store, run)) store.ledger.append({ run, type: 'run.dequeued' });
}

/** It has not had its turn, or what ended that would end the next run's too: a signal, or the environment. */
export function keepsPlace({ queued, ended, escalation }: History): boolean {
  if (queued) return true;
  if (ended?.state === 'escalated') return escalation?.cause === 'environment';
  return !ended || (ended.state === 'stopped' && ended.detail?.startsWith(Interrupted.PREFIX) === true);
}

/** After a turn that pauses the queue, its supervisor takes a moment to send its notice and go. */
export async function waitForPause(store: RunStore): Promise<void> {
  const isPausing = (place: Place): boolean => {
    const history = !isPaused(place) && store.load(place.run);
    if (!history || history.queued || !keepsPlace(history)) return false;
    return history.ended !== undefined || !store.supervisorPid(place.run);
  };
  const pausing = readQueue(store).find(isPausing);
  const deadline = performance.now() + LONGEST_PAUSING_MS;
  while (pausing && isPausing(pausing) && performance.now() < deadline) await sleep(20);
}

/** Makes the paused runs this process's own, with any options that were typed for them. Returns their ids. */
export function adoptPaused(store: RunStore, typed: (run: string) => Pick<Place, 'options' | 'call'>): string[] {
  return readQueue(store).flatMap((place) => {
    const { run } = place;
    const history = isPaused(place) && store.load(run);
    if (!history) return [];
    if (!keepsPlace(history)) {
      leave(store, run);
      return [];
    }
    // Once its turn has begun, the run carries its options itself.
    const kept = history.queued ? place.options : {};
    const { options, call } = typed(run);
    const budget = { ...kept.budget, ...options.budget };
    enter(store, { ...place, options: { ...kept, ...options, budget }, call: { ...place.call, ...call } });
    return [run];
  });
}
