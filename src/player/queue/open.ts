import { statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Refusal } from '../../host/errors.ts';
import { ifPresent } from '../../host/files/files.ts';
import { FolderQueue } from './folder.ts';
import type { Queue } from './queue.ts';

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
