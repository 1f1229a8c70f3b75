import { randomUUID } from 'node:crypto';
import { Queue as BullQueue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { messageOf, Refusal } from '../../host/errors.js';
import { FIRST_LEASE_MS } from './folder.js';
import type { Lease, Queue } from './queue.js';

const NAME = 'cplat';
const [RECORDS, CANCELLED, EXPIRIES] = ['cplat:records', 'cplat:cancelled', 'cplat:expiries'];
const CONNECT_TIMEOUT_MS = 5000;
const COMMAND_TIMEOUT_MS = 30_000;
const LAPSE_CHECK_MS = 250;

async function connect(address: string): Promise<Redis> {
  if (!URL.canParse(address))
    throw new Refusal('The address of the queue is not a valid URL. Write it as redis://host:port.');
  const redis = new Redis(address, {
    lazyConnect: true,
    connectTimeout: CONNECT_TIMEOUT_MS,
    commandTimeout: COMMAND_TIMEOUT_MS,
    // BullMQ insists on this; the command timeout bounds the wait instead.
    maxRetriesPerRequest: null,
  });
  let cause: unknown;
  redis.on('error', (error) => {
    cause = error;
  });
  try {
    await redis.connect();
    return redis;
  } catch (error) {
    redis.disconnect();
    // The host alone: the address may hold a password.
    throw new Refusal(
      `The queue at ${new URL(address).host} cannot be reached (${messageOf(cause ?? error)}). Check --queue.`,
    );
  }
}

/** BullMQ delivers the ids and holds the leases. Records live beside it, so that retention can edit them. */
export async function openRedisQueue(address: string): Promise<Queue> {
  const connection = await connect(address);
  // A broken connection also fails the command that needed it, which is where it is reported.
  const ignore = (): void => {};
  const queue = new BullQueue(NAME, { connection }).on('error', ignore);
  let worker: Worker | undefined;

  async function claim(): Promise<Lease | undefined> {
    if (!worker) {
      // The player counts crashes itself, so that both queues give up at the same point.
      const options = { lockDuration: FIRST_LEASE_MS, stalledInterval: LAPSE_CHECK_MS, maxStalledCount: 2 ** 31 };
      worker = new Worker(NAME, null, { connection, autorun: false, ...options }).on('error', ignore);
      await worker.startStalledCheckTimer();
    }
    const token = randomUUID();
    const job = await worker.getNextJob(token, { block: false });
    if (!job?.id) return undefined;
    return {
      id: job.id,
      renew: async (ms) => (await job.extendLock(token, ms)) === 1,
      finish: async () => void (await job.moveToCompleted(null, token, false)),
      giveBack: (delayMs) => job.moveToDelayed(Date.now() + delayMs, token),
    };
  }

  return {
    claim,
    write: async (id, record) => void (await connection.hset(RECORDS, id, record)),
    read: async (id) => (await connection.hget(RECORDS, id)) ?? undefined,
    ids: () => connection.hkeys(RECORDS),
    enqueue: async (id) => void (await queue.add('job', {}, { jobId: id, removeOnComplete: true })),
    hasWork: async () => (await queue.getJobCountByTypes('waiting', 'active', 'delayed')) > 0,
    requestCancel: async (id) => void (await connection.sadd(CANCELLED, id)),
    isCancelRequested: async (id) => (await connection.sismember(CANCELLED, id)) === 1,
    markExpiry: async (id, at) => void (await connection.zadd(EXPIRIES, at, `${id}.${at}`)),
    async sweep(now, expire) {
      for (const mark of await connection.zrangebyscore(EXPIRIES, 0, now)) {
        await expire(mark.split('.')[0] ?? '');
        await connection.zrem(EXPIRIES, mark);
      }
    },
    async close() {
      await worker?.close(true);
      await queue.close();
      connection.disconnect();
    },
  };
}
