import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../host/errors.ts';
import { BlockShelf } from './blocks/shelf.ts';
import { planOf, retriesOf } from './definition/plan.ts';
import { auditEnd, noticeCancel, watchForCancel } from './direct.ts';
import { type Job, NoRecord } from './job.ts';
import { type Ending, type Player, play } from './play.ts';
import { FIRST_LEASE_MS } from './queue/folder.ts';
import type { Jobs } from './queue/jobs.ts';
import type { Lease } from './queue/queue.ts';
import { isOutside } from './recorded.ts';
import { Stopper } from './stopper.ts';

const BEATS_PER_LEASE = 3;
/** A shorter lease would lapse whenever the machine is busy. */
const SHORTEST_LEASE_MS = 1000;
const MOST_CRASHES = 3;
const FIRST_RETRY_MS = 1000;
const IDLE_POLL_MS = 100;
const UNREADABLE_DELAY_MS = 60_000;

interface Worker extends Player {
  jobs: Jobs;
  blocksDir: string;
}

/** One delivery of one job. Everything that it writes is written under a lease that has just been renewed. */
class Delivery {
  readonly stopper = new Stopper();
  #leaseMs = FIRST_LEASE_MS;
  #lapse: NodeJS.Timeout | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #lost = false;

  constructor(
    readonly job: Job,
    readonly lease: Lease,
    readonly worker: Worker,
  ) {}

  /** False if the job is not this player's to report: it went to another, or was already over. */
  async run(): Promise<boolean> {
    const { job, worker } = this;
    // The last player may have died between recording the end and telling the queue.
    if (job.endedAt) return this.lease.finish().then(() => false);
    if (job.status === 'running') job.crashes++;
    const unwatch = watchForCancel(worker.jobs, job.id, this.stopper);
    try {
      if (await worker.jobs.queue.isCancelRequested(job.id)) return await this.#end('cancelled').then(() => false);
      if (job.crashes >= MOST_CRASHES)
        await this.#end('failed', `${job.crashes} players died while they held this job.`);
      else await this.#play();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      worker.ledger.append({ run: job.id, type: 'job.refused', pipeline: job.pipeline, reason: error.message });
      await this.#fail('refused', error.message);
    } finally {
      unwatch();
      this.#stopBeating();
    }
    return !this.#lost;
  }

  async #play(): Promise<void> {
    const { job, stopper, worker } = this;
    // Saved before anything can go wrong, so that a job that kills its players is counted and given up.
    Object.assign(job, { status: 'running', error: undefined });
    if (!(await this.#save())) return;
    // A new shelf for each job, so that the pins are compared with the files as they are now.
    const plan = planOf(job.source, new BlockShelf(worker.blocksDir), job.pins);
    const { heartbeat } = plan.definition.contract;
    this.#leaseMs = Math.max(heartbeat * BEATS_PER_LEASE, SHORTEST_LEASE_MS);
    this.#heartbeat = setInterval(() => this.#renew().catch(() => {}), heartbeat);
    if (!(await this.#renew())) return;
    await play(
      {
        plan,
        job,
        stopper,
        beforeOutside: () => noticeCancel(worker.jobs, job.id, stopper),
        afterStep: (_, step) => (isOutside(step) ? this.#save() : this.#renew()),
        report: (ending) => this.#report(ending),
      },
      worker,
    );
  }

  async #report({ status, error, outputs = {} }: Ending): Promise<void> {
    const { job, stopper } = this;
    job.outputs = outputs;
    if (status === 'stopped')
      return stopper.reason === 'cancelled' ? this.#end('cancelled', error) : this.#giveBack(0, error);
    return status === 'failed' ? this.#fail(status, error) : this.#end(status);
  }

  /** A refusal by this machine is tried again too: the vault may be back by then, or another player may take the job. */
  #fail(status: 'failed' | 'refused', error?: string): Promise<void> {
    const earlier = this.job.failures++;
    return earlier < retriesOf(this.job.source)
      ? this.#giveBack(FIRST_RETRY_MS * 2 ** earlier, error)
      : this.#end(status, error);
  }

  async #end(status: Job['status'], error?: string): Promise<void> {
    Object.assign(this.job, { status, error, endedAt: new Date().toISOString() });
    if (!(await this.#save())) return;
    this.#stopBeating();
    auditEnd(this.worker.ledger, this.job);
    await this.lease.finish();
  }

  async #giveBack(delayMs: number, error?: string): Promise<void> {
    Object.assign(this.job, { status: 'queued', error });
    if (!(await this.#save())) return;
    this.#stopBeating();
    this.worker.ledger.append({ run: this.job.id, type: 'job.requeued', failures: this.job.failures, delayMs });
    await this.lease.giveBack(delayMs);
  }

  async #save(): Promise<boolean> {
    if (!(await this.#renew())) return false;
    await this.worker.jobs.save(this.job);
    return true;
  }

  async #renew(): Promise<boolean> {
    // Counted from the request: after a slow reply, the player must not outstay the lease that the queue keeps.
    const lapsesAt = performance.now() + this.#leaseMs;
    if (this.#lost || !(await this.lease.renew(this.#leaseMs))) return this.#lose();
    clearTimeout(this.#lapse);
    // While the queue is out of reach it cannot say no, so the player keeps the time itself.
    if (this.#heartbeat) this.#lapse = setTimeout(() => this.#lose(), Math.max(0, lapsesAt - performance.now()));
    return true;
  }

  #lose(): false {
    if (!this.#lost) this.worker.ledger.append({ run: this.job.id, type: 'lease.lost' });
    this.#lost = true;
    this.stopper.stop('lease lost');
    return false;
  }

  #stopBeating(): void {
    clearInterval(this.#heartbeat);
    clearTimeout(this.#lapse);
    this.#heartbeat = undefined;
  }
}

interface Shift {
  /** Stay for new jobs when the queue is empty. */
  wait: boolean;
  /** Stops the job at hand, which goes back to the queue. */
  shutdown: Stopper;
}

/** Pulls and plays jobs, yielding each as its delivery ends. A job that will be tried again has the status `queued`. */
export async function* work(worker: Worker, { wait, shutdown }: Shift): AsyncGenerator<Job> {
  const { jobs } = worker;
  let sweptAt = Date.now();
  while (!shutdown.reason) {
    if (Date.now() - sweptAt > 1000) {
      await jobs.sweep();
      sweptAt = Date.now();
    }
    const lease = await jobs.queue.claim();
    if (!lease) {
      // A job that another player holds comes back if that player dies.
      if (!wait && !(await jobs.queue.hasWork())) return;
      await sleep(IDLE_POLL_MS);
      continue;
    }
    const job = await jobs.load(lease.id).catch(async (error) => {
      // A newer player may be able to read it. One that nobody can read would stop every player in turn, for ever.
      await (error instanceof NoRecord ? lease.finish() : lease.giveBack(UNREADABLE_DELAY_MS));
      throw error;
    });
    const delivery = new Delivery(job, lease, worker);
    const unwatch = shutdown.watch({ kill: () => delivery.stopper.stop('shutdown') });
    if (await delivery.run().finally(unwatch)) yield job;
  }
}
