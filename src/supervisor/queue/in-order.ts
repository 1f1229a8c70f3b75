import { setTimeout as sleep } from 'node:timers/promises';
import { ownId } from '../../host/process/table.ts';
import type { RunStore } from '../state/run-store.ts';
import { isPaused, type Place, readQueue } from './queue.ts';

const LOOK_MS = 250;

/** `never`: not before `cplat resume`. */
function whenCanItBegin(store: RunStore, queue: Place[], { run, after }: Place): 'now' | 'later' | 'never' {
  if (store.supervisorPid(run)) return 'later';
  const parent = queue.find((place) => place.run === after);
  if (parent) return isPaused(parent) || whenCanItBegin(store, queue, parent) === 'never' ? 'never' : 'later';
  return after !== undefined && store.supervisorPid(after) ? 'later' : 'now';
}

/**
 * Yields this process's runs as their turns come, those that it is given meanwhile included. It ends when none is left,
 * or when the one yielded last has kept its place. `patient` also lets other processes' earlier runs go first.
 */
export async function* inOrder(
  store: RunStore,
  { patient, signal }: { patient?: boolean; signal?: AbortSignal } = {},
): AsyncGenerator<string> {
  const isOwn = ({ owner }: Place): boolean => owner === ownId();
  let last: Place | undefined;
  while (!signal?.aborted) {
    const queue = readQueue(store);
    if (queue.some((place) => isOwn(place) && place.run === last?.run && place.at === last.at)) return;
    const next = queue.find((place) =>
      isOwn(place) ? whenCanItBegin(store, queue, place) === 'now' : patient && !isPaused(place),
    );
    if (next && isOwn(next)) {
      last = next;
      yield next.run;
    } else if (queue.some((place) => isOwn(place) && whenCanItBegin(store, queue, place) !== 'never'))
      await sleep(LOOK_MS);
    else return;
  }
}
