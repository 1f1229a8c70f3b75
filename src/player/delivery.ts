import { backoffMs } from '../host/backoff.ts';
import { Refusal } from '../host/errors.ts';
import { type Audit, auditFor, auditStop } from './audit.ts';
import { InstalledBlocks } from './blocks/installed.ts';
import { noticeCancel, watchForCancel } from './cancel.ts';
import { planOf, retriesOf } from './definition/plan.ts';
import { sha256 } from './hash.ts';
import { ended, type Job } from './job.ts';
import { type Player, play } from './play.ts';
import { blameMachine, CannotPlayHere } from './preflight.ts';
import type { Jobs } from './queue/jobs.ts';
import { FIRST_LEASE_MS, type Lease } from './queue/queue.ts';
import type { Ending } from './steps/steps.ts';
import { Stopper } from './stopper.ts';

const BEATS_PER_LEASE = 3;
/** A shorter lease would lapse whenever the machine is busy. */
const SHORTEST_LEASE_MS = 1000;
const MOST_CRASHES = 3;
/** How long a job that one player cannot play is out of every player's reach. */
export const PASS_ON_MS = 1000;

export interface Worker extends Player {
  jobs: Jobs;
  blocksDir: string;
}

/** One delivery of one job. Everything that it writes is written under a lease that has just been renewed. */
export class Delivery {
  readonly stopper = new Stopper();
  readonly job: Job;
  readonly lease: Lease;
  readonly worker: Worker;
  readonly #audit: Audit;
  #leaseMs = FIRST_LEASE_MS;
  #lapse: NodeJS.Timeout | undefined;
  #heartbeat: NodeJS.Timeout | undefined;
  #lost = false;

  constructor(job: Job, lease: Lease, worker: Worker) {
    [this.job, this.lease, this.worker] = [job, lease, worker];
    const audit = auditFor(job.id, worker.ledger, worker.jobs.queue);
    this.#audit = (type, fields) => audit(type, fields, { durable: true });
  }

  /**
   * False if the job is not this player's to report: it went to another, or was already over. If this machine lacks
   * something for it, the job is back in the queue, and the result says what.
   */
  async run(): Promise<boolean | CannotPlayHere> {
    const { job, worker } = this;
    // The last player may have died between writing the record and telling the queue.
    if (job.endedAt || job.status === 'waiting') return this.lease.finish().then(() => false);
    const earlierError = job.error;
    if (job.status === 'running') job.crashes++;
    job.running = undefined;
    using _ = watchForCancel(worker.jobs.queue, job.id, this.stopper);
    try {
      if (await worker.jobs.queue.isCancelRequested(job.id))
        return await this.#stop(ended('cancelled')).then(() => false);
      if (job.crashes >= MOST_CRASHES)
        await this.#stop(ended('failed', `${job.crashes} players died while they held this job.`));
      else await this.#play();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error instanceof CannotPlayHere) {
        await this.#giveBack(PASS_ON_MS, error.message, { reason: error.message }, error.message !== earlierError);
        return error;
      }
      this.#audit('job.refused', { pipeline: job.pipeline, reason: error.message });
      await this.#fail('refused', error.message);
    } finally {
      this.#stopBeating();
    }
    return !this.#lost;
  }

  async #play(): Promise<void> {
    const { job, stopper, worker } = this;
    const { queue } = worker.jobs;
    // Saved before anything can go wrong, so that a job that kills its players is counted and given up.
    Object.assign(job, { status: 'running', error: undefined });
    if (!(await this.#save())) return;
    // The blocks are read anew for each job, so that the pins are compared with the files as they are now.
    const read = (): ReturnType<typeof planOf> => planOf(job.source, new InstalledBlocks(worker.blocksDir), job.pins);
    // The same text was sound where it was submitted, so whatever is wrong with it now is wrong with this machine.
    const plan = sha256(job.source.text) === job.pins.sha256 ? await blameMachine(read) : read();
    const { heartbeat } = plan.definition.contract;
    this.#leaseMs = Math.max(heartbeat * BEATS_PER_LEASE, SHORTEST_LEASE_MS);
    this.#heartbeat = setInterval(() => this.#renew().catch(() => {}), heartbeat);
    if (!(await this.#renew())) return;
    await play(
      {
        ...{ plan, job, stopper, queue },
        save: async () => void (await this.#save()),
        beforeOutside: () => this.#renew().then(() => noticeCancel(queue, job.id, stopper)),
        report: (ending) => this.#report(ending),
      },
      worker,
    );
  }

  async #report({ status, error, outputs = {} }: Ending): Promise<void> {
    this.job.outputs = outputs;
    if (status === 'stopped')
      return this.stopper.reason === 'cancelled' ? this.#stop(ended('cancelled', error)) : this.#giveBack(0, error);
    if (status === 'failed') return this.#fail(status, error);
    return this.#stop(status === 'waiting' ? { status } : ended(status));
  }

  /** A refusal is tried again too: another player's policy may grant more. */
  #fail(status: 'failed' | 'refused', error?: string): Promise<void> {
    const earlier = this.job.failures++;
    return earlier < retriesOf(this.job.source)
      ? this.#giveBack(backoffMs(earlier, { firstMs: 1000 }), error)
      : this.#stop(ended(status, error));
  }

  /** The job leaves the queue, for good or until a person answers. */
  async #stop(outcome: Partial<Job>): Promise<void> {
    Object.assign(this.job, outcome);
    if (!(await this.#save())) return;
    this.#stopBeating();
    auditStop(this.#audit, this.job);
    await this.lease.finish();
  }

  async #giveBack(delayMs: number, error?: string, facts = {}, isNews = true): Promise<void> {
    Object.assign(this.job, { status: 'queued', error });
    if (!(await this.#save())) return;
    this.#stopBeating();
    if (isNews) this.#audit('job.requeued', { failures: this.job.failures, delayMs, ...facts });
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
    if (!this.#lost) this.#audit('lease.lost');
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
