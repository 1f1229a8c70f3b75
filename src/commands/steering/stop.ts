import { setTimeout as sleep } from 'node:timers/promises';
import { EXIT } from '../../host/errors.ts';
import { tryLock } from '../../host/process/lock.ts';
import { signalProcess } from '../../host/process/sweep.ts';
import { leave, placeOf } from '../../supervisor/queue/queue.ts';
import { type RunStore, SUPERVISOR_LOCK } from '../../supervisor/state/run-store.ts';
import { statusFromLedger } from '../../supervisor/state/status.ts';
import { print, printJson } from '../output.ts';
import { openStore } from '../store.ts';

/** A supervisor that has not tidied up by then is killed; its watchdog ends what it leaves. */
const PATIENCE_MS = 20_000;
const LOOK_MS = 25;

async function endSupervisor(store: RunStore, id: string, pid: number): Promise<void> {
  signalProcess(pid, 'SIGTERM');
  // One that was suspended with Ctrl-Z handles no signal until it runs again.
  signalProcess(pid, 'SIGCONT');
  const deadline = performance.now() + PATIENCE_MS;
  while (store.supervisorPid(id) === pid) {
    if (performance.now() > deadline + PATIENCE_MS)
      throw new Error(`the supervisor of ${id} (pid ${pid}) could not be ended`);
    if (performance.now() > deadline) signalProcess(pid, 'SIGKILL');
    await sleep(LOOK_MS);
  }
}

/** Whether it was in the queue, with no supervisor at work on it. One that has a supervisor only gives up its place. */
async function takeOffQueue(store: RunStore, id: string): Promise<boolean> {
  for (; placeOf(store, id); await sleep(LOOK_MS)) {
    using lock = await tryLock(store.dirOf(id), SUPERVISOR_LOCK);
    const { queued, ended, ready } = store.find(id);
    // Its turn is just beginning.
    if (!lock.held && queued && !store.openedBy(id)) continue;
    leave(store, id);
    if (lock.held && !ended && !ready)
      store.ledger.append({ run: id, type: 'run.ended', state: 'stopped', detail: 'taken off the queue' });
    return lock.held || queued !== undefined;
  }
  return false;
}

export async function stop(
  name: string | undefined,
  { run = name, now, json }: { run?: string; now?: boolean; json?: boolean },
): Promise<number> {
  const store = openStore();
  const id = store.resolve(run);
  const wasQueued = await takeOffQueue(store, id);
  const before = statusFromLedger(store, store.find(id));
  const { pid } = before;
  if (pid && now) await endSupervisor(store, id, pid);
  else if (pid) store.ledger.append({ run: id, type: 'stop' });

  const after = pid && now ? statusFromLedger(store, store.find(id)) : before;
  const next = after.next ? `\nNext: ${after.next}` : '';
  if (json) printJson(after);
  else if (wasQueued) print(`Took ${id} off the queue.${next}`);
  else if (!pid) print(`${id} is not running: its state is ${after.state}.${next}`);
  else if (now) print(`Stopped ${id}; its work is kept.${next}`);
  else print(`${id} will stop at its next checkpoint.\nTo stop it at once: cplat stop --now --run ${id}`);
  return EXIT.done;
}
