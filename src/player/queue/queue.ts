import { statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Refusal } from '../../host/errors.ts';
import { ifPresent } from '../../host/files/files.ts';
import { FolderQueue } from './folder.ts';

/** One player's exclusive hold on a job. Unless it is renewed, the job is delivered again. */
export interface Lease {
  id: string;
  /** False once the job has gone to another player. */
  renew(ms: number): Promise<boolean>;
  /** Like `giveBack`, it does nothing once the job has gone to another player. */
  finish(): Promise<void>;
  giveBack(delayMs: number): Promise<void>;
}

/** Storage and delivery, with no knowledge of what a record means. */
export interface Queue {
  write(id: string, record: string, options: { durable: boolean }): Promise<void>;
  read(id: string): Promise<string | undefined>;
  ids(): Promise<string[]>;
  enqueue(id: string): Promise<void>;
  claim(): Promise<Lease | undefined>;
  /** Whether any job is waiting, held or due for another try. */
  hasWork(): Promise<boolean>;
  requestCancel(id: string): Promise<void>;
  isCancelRequested(id: string): Promise<boolean>;
  /** Notes that a record has data to delete at that time. */
  markExpiry(id: string, at: number): Promise<void>;
  /** Calls `expire` for each mark that is due, and then drops the mark. */
  sweep(now: number, expire: (id: string) => Promise<void>): Promise<void>;
  close(): Promise<void>;
}

export async function openQueue(stateDir: string, address = process.env.CPLAT_QUEUE): Promise<Queue> {
  if (!address) return new FolderQueue(join(stateDir, 'queue'));
  const scheme = /^([a-z][a-z0-9+.-]*):\/\//i.exec(address)?.[1]?.toLowerCase();
  if (scheme === 'redis' || scheme === 'rediss') return (await import('./redis.ts')).openRedisQueue(address);
  if (/^file:\/\/\//i.test(address)) return new FolderQueue(fileURLToPath(address));
  if (scheme || ifPresent(() => statSync(address))?.isFile() || /^[^/]+:\d+$/.test(address)) {
    throw new Refusal('That is not the address of a queue. Give a folder, redis://host:port or rediss://host:port.');
  }
  return new FolderQueue(address);
}
