import { statfsSync } from 'node:fs';
import { codeOf, messageOf } from '../errors.ts';

/** Less than this does not hold one commit and its ledger entries. */
const LEAST_FREE_BYTES = 128 * 1024;

export function isDiskFull(error: unknown): boolean {
  return (
    ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '') ||
    /No space left on device|Disk quota exceeded|Out of diskspace/.test(messageOf(error))
  );
}

/** Throws as a write there soon would. */
export function requireRoom(path: string): void {
  const { blocks, bavail, bfree, bsize } = statfsSync(path);
  const free = (process.getuid?.() === 0 ? bfree : bavail) * bsize;
  // Some network and FUSE file systems report no size at all.
  if (blocks > 0 && free >= 0 && free < LEAST_FREE_BYTES) throw new Error(`No space left on device, at ${path}`);
}
