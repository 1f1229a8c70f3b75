// Neither hash follows a link, and what cannot be read counts as changed.
import { createHash, randomUUID } from 'node:crypto';
import { type BigIntStats, createReadStream, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';

/** A large workspace must not hold up the heartbeat. */
const ENTRIES_AT_A_TIME = 2000;
/** They hold the times of files, so they differ whenever the same files are made again. */
const TIME_BOUND = ['.git', '__pycache__'];

type Describe = (path: string, stat: BigIntStats) => string | Promise<string>;

async function hashTree(root: string, leftOut: string[], describe: Describe): Promise<string> {
  const hash = createHash('sha256');
  const paths = [root];
  try {
    for (const [index, path] of paths.entries()) {
      const stat = lstatSync(path, { bigint: true });
      hash.update(`${path.slice(root.length)}\0${await describe(path, stat)}\0`);
      const names = stat.isDirectory() ? readdirSync(path).sort() : [];
      for (const name of names) if (!leftOut.includes(name)) paths.push(join(path, name));
      if ((index + 1) % ENTRIES_AT_A_TIME === 0) await breathe();
    }
    return hash.digest('hex');
  } catch {
    return randomUUID();
  }
}

export async function digestOf(chunks: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

/** Changes whenever the file, or anything in the folder, is touched. No content is read. */
export function fingerprintOf(root: string): Promise<string> {
  return hashTree(root, [], (_, { ino, size, ctimeNs }) => `${ino} ${size} ${ctimeNs}`);
}

/** The same for two folders with the same content. */
export function contentHashOf(root: string): Promise<string> {
  return hashTree(root, TIME_BOUND, (path, stat) => {
    if (stat.isFile()) return digestOf(createReadStream(path));
    return stat.isSymbolicLink() ? readlinkSync(path) : '';
  });
}
