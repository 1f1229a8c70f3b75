import { hostname } from 'node:os';
import { ignoreRefusal } from '../../host/errors.ts';
import { isAlive } from '../../host/process/table.ts';
import { oneLine } from '../../host/text/text.ts';
import { ended, type Job, NoRecord, nextExpiry, parseJob, withoutExpired } from '../job.ts';
import type { Queue } from './queue.ts';
import { nextTicket } from './tickets.ts';

const LOOK_AGAIN_MS = 1000;

/** The jobs of one queue. No reader gets data whose retention has passed. */
export class Jobs implements AsyncDisposable {
  readonly queue: Queue;

  constructor(queue: Queue) {
    this.queue = queue;
  }

  [Symbol.asyncDispose](): PromiseLike<void> {
    return this.queue[Symbol.asyncDispose]();
  }

  async save(job: Job, { durable = true } = {}): Promise<void> {
    await this.#markExpiry(job);
    await this.queue.write(job.id, JSON.stringify(job), { durable });
    await this.#dropFiles(job);
  }

  /**
   * Changes a job that no player holds, and queues it if that is its new status. Of two people who do so at once, the
   * second has `change` called again, with what the first has made of it.
   */
  async update(id: string, change: (job: Job) => Job): Promise<Job> {
    await this.load(id);
    const text = String(await this.queue.read(id));
    const job = change(parseJob(text, id));
    if (job.status === 'queued') {
      // The ticket first, so that no crash leaves a queued job that nothing will deliver.
      job.ticket = nextTicket(job);
      await this.queue.enqueue(job.ticket);
    }
    await this.#markExpiry(job);
    if (!(await this.queue.swap(id, text, JSON.stringify(job)))) return this.update(id, change);
    await this.#dropFiles(job);
    return job;
  }

  async submit(job: Job): Promise<void> {
    await this.save(job);
    await this.queue.enqueue(job.id);
  }

  async load(id: string): Promise<Job> {
    const text = /^[\w-]{1,100}$/.test(id) ? await this.queue.read(id) : undefined;
    if (text === undefined)
      throw new NoRecord(`There is no job "${oneLine(id, 60)}" in this queue. To list them: cplat pipeline jobs`);
    const job = parseJob(text, id);
    const now = Date.now();
    const isOrphan = job.player?.host === hostname() && !isAlive(job.player.process);
    if (job.status === 'running' && isOrphan) {
      return this.#replace(text, { ...job, running: undefined, ...ended('failed', 'Its player was killed.') });
    }
    return nextExpiry(job) > now ? job : this.#replace(text, withoutExpired(job, now));
  }

  /** As `load`, for showing. A queued job that was cancelled is closed by the next player, but is already as good as that. */
  async view(id: string): Promise<Job> {
    const job = await this.load(id);
    return job.status === 'queued' && (await this.queue.isCancelRequested(id)) ? { ...job, status: 'cancelled' } : job;
  }

  /** Deletes what is past its retention. A record that cannot be read is left as it is. */
  sweep(): Promise<void> {
    return this.queue.sweep(Date.now(), async (id) => {
      const job = await this.load(id).catch(ignoreRefusal);
      // The mark was made first, and the record that it is for has not arrived yet.
      if (job && !job.endedAt && job.status !== 'waiting') await this.queue.markExpiry(id, Date.now() + LOOK_AGAIN_MS);
    });
  }

  async #replace(text: string, job: Job): Promise<Job> {
    await this.#markExpiry(job);
    if (!(await this.queue.swap(job.id, text, JSON.stringify(job)))) return this.load(job.id);
    await this.#dropFiles(job);
    return job;
  }

  /** Before the record is written, so that no crash leaves data that nothing will delete. */
  async #markExpiry(job: Job): Promise<void> {
    const expiry = nextExpiry(job);
    if (expiry < Infinity) await this.queue.markExpiry(job.id, expiry);
  }

  /** A job that can be retried keeps them as long as its other data. */
  async #dropFiles({ id, status, endedAt, recording }: Job): Promise<void> {
    if (endedAt && (!recording || status === 'done' || status === 'cancelled')) await this.queue.dropParts(id);
  }
}
