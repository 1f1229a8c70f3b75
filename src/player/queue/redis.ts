import { randomUUID } from 'node:crypto';
import { Queue as BullQueue, ErrorCode, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { messageOf, Refusal } from '../../host/errors.ts';
import { duration } from '../../host/text/text.ts';
import { FIRST_LEASE_MS, type Lease, type Queue } from './queue.ts';

const NAME = 'cplat';
const [RECORDS, CANCELLED, EXPIRIES] = ['cplat:records', 'cplat:cancelled', 'cplat:expiries'];
const SWAP = `if redis.call('hget', KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
redis.call('hset', KEYS[1], ARGV[1], ARGV[3])
return 1`;
const PATIENCE_MS = 5000;
const LAPSE_CHECK_MS = 250;
const { JobNotExist, JobLockNotExist, JobNotInState, JobLockMismatch } = ErrorCode;
const LAPSED = [JobNotExist, JobLockNotExist, JobNotInState, JobLockMismatch];

/** Redis over one connection that outlives short outages. Both libraries would wait for ever on a long one. */
class Link {
  readonly redis: Redis;
  readonly #host: string;
  #lastFault: unknown;

  constructor(address: string) {
    if (!URL.canParse(address) || !/^\/?\d*\/?$/.test(new URL(address).pathname))
      throw new Refusal(
        'The address of the queue is not valid. Write it as redis://host:port, or with a database as redis://host:port/1.',
      );
    // The host alone: the address may hold a password.
    this.#host = new URL(address).host;
    this.redis = new Redis(address, { lazyConnect: true, maxRetriesPerRequest: null, disconnectTimeout: 0 });
    this.redis.on('error', (error) => {
      this.#lastFault = error;
    });
  }

  async open(): Promise<void> {
    try {
      await this.answer(this.redis.connect());
      // When the server has no such database, the client only emits an error and goes on in database 0.
      if (this.#lastFault) await this.answer(this.redis.select(this.redis.options.db ?? 0));
    } catch (error) {
      this.redis.disconnect();
      throw new Refusal(this.#unreachable(this.#lastFault ?? (error as Error).cause ?? error));
    }
  }

  answer<T>(request: Promise<T>): Promise<T> {
    let timer: NodeJS.Timeout;
    const silence = new Promise<never>((_, reject) => {
      const cause = `no answer in ${duration(PATIENCE_MS)}`;
      timer = setTimeout(() => reject(new Error(this.#unreachable(cause), { cause })), PATIENCE_MS);
    });
    return Promise.race([request, silence]).finally(() => clearTimeout(timer));
  }

  #unreachable(cause: unknown): string {
    return `The queue at ${this.#host} cannot be reached (${messageOf(cause)}). Check the server and --queue.`;
  }
}

/** BullMQ delivers the ids and holds the leases. Records live beside it, so that retention can edit them. */
export async function openRedisQueue(address: string): Promise<Queue> {
  const link = new Link(address);
  await link.open();
  const { redis } = link;
  const done = async (request: Promise<unknown>): Promise<void> => void (await link.answer(request));
  const unlessLapsed = (request: Promise<unknown>): Promise<void> =>
    done(request).catch((error) => (LAPSED.includes(error.code) ? undefined : Promise.reject(error)));
  // A broken connection also fails the request that needed it, which is where it is reported.
  const ignore = (): void => {};
  const queue = new BullQueue(NAME, { connection: redis }).on('error', ignore);
  let worker: Worker | undefined;

  async function claim(): Promise<Lease | undefined> {
    if (!worker) {
      // The player counts crashes itself, so that both queues give up at the same point.
      const options = { lockDuration: FIRST_LEASE_MS, stalledInterval: LAPSE_CHECK_MS, maxStalledCount: 2 ** 31 };
      worker = new Worker(NAME, null, { connection: redis, autorun: false, ...options }).on('error', ignore);
      await worker.startStalledCheckTimer();
    }
    const token = randomUUID();
    const job = await worker.getNextJob(token, { block: false });
    if (!job?.id) return undefined;
    return {
      id: job.id,
      renew: async (ms) => (await link.answer(job.extendLock(token, ms))) === 1,
      finish: () => unlessLapsed(job.moveToCompleted(null, token, false)),
      giveBack: (delayMs) => unlessLapsed(job.moveToDelayed(Date.now() + delayMs, token)),
    };
  }

  return {
    claim: () => link.answer(claim()),
    write: (id, record) => done(redis.hset(RECORDS, id, record)),
    read: async (id) => (await link.answer(redis.hget(RECORDS, id))) ?? undefined,
    swap: async (id, expected, record) => (await link.answer(redis.eval(SWAP, 1, RECORDS, id, expected, record))) === 1,
    log: (id, line) => done(redis.rpush(`cplat:trail:${id}`, line)),
    readLog: (id) => link.answer(redis.lrange(`cplat:trail:${id}`, 0, -1)),
    writePart: (id, name, bytes) => done(redis.hset(`cplat:files:${id}`, name, bytes)),
    readPart: async (id, name) => (await link.answer(redis.hgetBuffer(`cplat:files:${id}`, name))) ?? undefined,
    dropParts: (id) => done(redis.unlink(`cplat:files:${id}`)),
    ids: () => link.answer(redis.hkeys(RECORDS)),
    enqueue: (ticket) => done(queue.add('job', {}, { jobId: ticket, removeOnComplete: true })),
    async hasWork(except = new Set()) {
      // One more than those that do not count is enough to tell.
      const tickets = await link.answer(queue.getRanges(['waiting', 'active', 'delayed'], 0, except.size));
      return tickets.some((ticket) => !except.has(ticket));
    },
    requestCancel: (id) => done(redis.sadd(CANCELLED, id)),
    withdrawCancel: (id) => done(redis.srem(CANCELLED, id)),
    isCancelRequested: async (id) => (await link.answer(redis.sismember(CANCELLED, id))) === 1,
    markExpiry: (id, at) => done(redis.zadd(EXPIRIES, at, `${id}.${at}`)),
    async sweep(now, expire) {
      for (const mark of await link.answer(redis.zrangebyscore(EXPIRIES, 0, now))) {
        await expire(mark.split('.')[0] ?? '');
        await done(redis.zrem(EXPIRIES, mark));
      }
    },
    async [Symbol.asyncDispose]() {
      // The answer to the ping comes after those to the last lines of a trail, which nobody waits for.
      const closing = Promise.all([redis.ping(), worker?.close(true), queue.close()]).catch(ignore);
      if (redis.status === 'ready') await done(closing).catch(ignore);
      redis.disconnect();
    },
  };
}
