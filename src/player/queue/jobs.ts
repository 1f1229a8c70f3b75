import { hostname } from 'node:os';
import { Refusal } from '../../host/errors.ts';
import { isAlive } from '../../host/process/table.ts';
import { oneLine } from '../../host/text/text.ts';
import { type Job, NoRecord, nextExpiry, parseJob, withoutExpired } from '../job.ts';
import type { Queue } from './queue.ts';

const LOOK_AGAIN_MS = 1000;

/** The jobs of one queue. No reader gets data whose retention has passed. */
export class Jobs {
  constructor(readonly queue: Queue) {}

  async save(job: Job, { durable = true } = {}): Promise<void> {
    const expiry = nextExpiry(job);
    // The mark first, so that no crash leaves data that nothing will delete.
    if (expiry < Infinity) await this.queue.markExpiry(job.id, expiry);
    await this.queue.write(job.id, JSON.stringify(job), { durable });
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
    // Read again, since its player may have just ended it properly.
    if (job.status === 'running' && isOrphan && text === (await this.queue.read(id))) {
      return this.#replace({
        ...job,
        status: 'failed',
        error: 'Its player was killed.',
        endedAt: new Date(now).toISOString(),
      });
    }
    return nextExpiry(job) > now ? job : this.#replace(withoutExpired(job, now));
  }

  /** As `load`, for showing. A waiting job that was cancelled is closed by the next player, but is already as good as that. */
  async view(id: string): Promise<Job> {
    const job = await this.load(id);
    return job.status === 'queued' && (await this.queue.isCancelRequested(id)) ? { ...job, status: 'cancelled' } : job;
  }

  /** Deletes what is past its retention. A record that cannot be read is left as it is. */
  sweep(): Promise<void> {
    return this.queue.sweep(Date.now(), async (id) => {
      const job = await this.load(id).catch((error) => (error instanceof Refusal ? undefined : Promise.reject(error)));
      // The mark was made first, and the record that it is for has not arrived yet.
      if (job && !job.endedAt) await this.queue.markExpiry(id, Date.now() + LOOK_AGAIN_MS);
    });
  }

  async #replace(job: Job): Promise<Job> {
    await this.save(job);
    return job;
  }
}
