import { hostname } from 'node:os';
import type { FlatLedger } from '../ledger/flat-ledger.ts';
import { hashOf } from './hash.ts';
import { headlineOf, type Job } from './job.ts';
import type { Queue } from './queue/queue.ts';

/** Entries are kept for ever, so they get hashes and never content. */
export type Audit = (type: string, fields?: object, options?: { durable: boolean }) => void;

export const thisWorker = (): string => `${hostname()}:${process.pid}`;

/** Writes to this machine's ledger, and to the job's trail in its queue, which any machine can read. */
export function auditFor(job: string, ledger: FlatLedger, queue?: Queue): Audit {
  return (type, fields, options = { durable: false }) => {
    const entry = ledger.append({ run: job, type, ...fields }, options);
    // An unreachable queue is the heartbeat's to notice.
    queue?.log(job, JSON.stringify({ ...entry, worker: thisWorker() })).catch(() => {});
  };
}

/** For a job that has ended, or has begun to wait. */
export function auditStop(audit: Audit, job: Job): void {
  const { status, outputs, approval } = job;
  const outputHashes = Object.fromEntries(Object.entries(outputs).map(([name, value]) => [name, hashOf(value)]));
  if (status === 'waiting') audit('job.waiting', { step: approval?.step }, { durable: true });
  else audit('job.ended', { status, reason: headlineOf(job), outputHashes }, { durable: true });
}
