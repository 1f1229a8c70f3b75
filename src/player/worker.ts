import { setTimeout as sleep } from 'node:timers/promises';
import { keepTokenAlive } from './credentials/vault.ts';
import { Delivery, PASS_ON_MS, type Worker } from './delivery.ts';
import { type Job, NoRecord } from './job.ts';
import { CannotPlayHere, PlayerBroken } from './preflight.ts';
import type { Jobs } from './queue/jobs.ts';
import type { Lease } from './queue/queue.ts';
import { jobOn, standingOf } from './queue/tickets.ts';
import type { Stopper } from './stopper.ts';

const IDLE_POLL_MS = 100;
const UNREADABLE_DELAY_MS = 60_000;
/** By then, whoever queued a ticket has written the record that names it, or has died. */
const LONGEST_EARLY_MS = 30_000;
/** What was lacking may have been installed by then. */
const TRY_AGAIN_MS = 5000;

interface WorkOptions {
  /** Stay for new jobs when the queue is empty. */
  wait: boolean;
  /** Stops the job at hand, which goes back to the queue. */
  shutdown: Stopper;
  /** Told once of each job that this machine cannot play, and leaves to another. */
  onPassed(job: Job): void;
}

/** Undefined, with the lease let go, if this ticket is not the job's. */
async function jobFor(lease: Lease, jobs: Jobs, firstSeen: Map<string, number>): Promise<Job | undefined> {
  const job = await jobs.load(jobOn(lease.id)).catch(async (error) => {
    // A newer player may be able to read it. One that nobody can read would stop every player in turn, for ever.
    await (error instanceof NoRecord ? lease.finish() : lease.giveBack(UNREADABLE_DELAY_MS));
    throw error;
  });
  const standing = standingOf(lease.id, job);
  if (standing === 'valid') return job;
  const mayCount = standing === 'early' && Date.now() < firstSeen.getOrInsert(lease.id, Date.now()) + LONGEST_EARLY_MS;
  await (mayCount ? lease.giveBack(IDLE_POLL_MS) : lease.finish());
  return undefined;
}

/** Pulls and plays jobs, yielding each as its delivery ends. A job that will be tried again has the status `queued`. */
export async function* pullJobs(worker: Worker, { wait, shutdown, onPassed }: WorkOptions): AsyncGenerator<Job> {
  const { jobs } = worker;
  using _token = await keepTokenAlive(worker.policy.vault);
  const [firstSeen, passedAt] = [new Map<string, number>(), new Map<string, number>()];
  let sweptAt = Date.now();
  while (!shutdown.reason) {
    if (Date.now() - sweptAt > 1000) {
      await jobs.sweep();
      sweptAt = Date.now();
    }
    const lease = await jobs.queue.claim();
    const passed = lease && passedAt.get(lease.id);
    if (!lease || (passed && (!wait || Date.now() < passed + TRY_AGAIN_MS))) {
      await lease?.giveBack(PASS_ON_MS);
      // A job that another player holds comes back if that player dies.
      if (!wait && !(await jobs.queue.hasWork(new Set(passedAt.keys())))) return;
      if (!lease) await sleep(IDLE_POLL_MS);
      continue;
    }
    const job = await jobFor(lease, jobs, firstSeen);
    if (!job) continue;
    const delivery = new Delivery(job, lease, worker);
    using _watch = shutdown.watch({ kill: () => delivery.stopper.stop('shutdown') });
    const result = await delivery.run();
    if (result instanceof PlayerBroken)
      throw new PlayerBroken(`${result.message}\nThis player stops, and job ${job.id} stays queued.`);
    if (result instanceof CannotPlayHere) {
      if (!passed) onPassed(job);
      passedAt.set(lease.id, Date.now());
    } else {
      passedAt.delete(lease.id);
      if (result) yield job;
    }
  }
}
