import { setTimeout as sleep } from 'node:timers/promises';
import { type Env, startJob } from '../../host/process/job.ts';
import { tryLock } from '../../host/process/lock.ts';
import { selfCommand } from '../../host/process/self.ts';
import { ownId } from '../../host/process/table.ts';
import type { RunStore } from '../state/run-store.ts';
import { listen, QUEUE_LOCK, queueDir } from './hand-over.ts';
import { inOrder } from './in-order.ts';

/** How long a new supervisor waits to hear from the command that started it. */
const FIRST_HAND_OVER_MS = 30_000;

export interface Served {
  /** Those that had their turn. */
  runs: string[];
  /** That of the last of them. */
  env: Env;
}

/** In a process of its own, which is the one way to give it a whole environment. */
async function runAlone(store: RunStore, run: string, env: Env, signal: AbortSignal): Promise<void> {
  const cwd = store.operatorsRoot(store.find(run));
  const job = startJob([...selfCommand(), 'take-turn', '--', run], { cwd, env });
  job.stdout.pipe(process.stdout, { end: false });
  job.stderr.pipe(process.stderr, { end: false });
  signal.addEventListener('abort', job.interrupt);
  await job.exit;
  signal.removeEventListener('abort', job.interrupt);
}

/** The background supervisor: takes the runs that it is handed in order, until none is left or the queue pauses. */
export async function serveQueue(store: RunStore, signal: AbortSignal): Promise<Served> {
  const served: Served = { runs: [], env: {} };
  using lock = await tryLock(queueDir(store), QUEUE_LOCK);
  if (!lock.held) return served;
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const environments = new Map<string, Env>();
  const first = Promise.withResolvers<void>();
  using _ = await listen(store, ({ runs, env }) => {
    for (const run of runs) {
      environments.set(run, { ...unset, ...env });
      store.ledger.append({ run, type: 'run.taken', owner: ownId() }, { durable: false });
    }
    first.resolve();
  });
  await Promise.race([first.promise, sleep(FIRST_HAND_OVER_MS, undefined, { ref: false, signal }).catch(() => {})]);
  // Between the last look at the queue and the end of listening, the event loop gets no turn to take another run.
  for await (const run of inOrder(store, { patient: true, signal })) {
    served.env = environments.get(run) ?? {};
    served.runs.push(run);
    await runAlone(store, run, served.env, signal);
  }
  return served;
}
