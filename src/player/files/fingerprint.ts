import { createHash, randomUUID } from 'node:crypto';
import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Changes whenever the file, or anything in the folder, does. No content is read and no link followed. */
export function fingerprintOf(root: string): string {
  const hash = createHash('sha256');
  const add = (path: string): void => {
    const stat = lstatSync(path, { bigint: true });
    hash.update(`${path} ${stat.ino} ${stat.size} ${stat.ctimeNs}\n`);
    if (stat.isDirectory()) for (const name of readdirSync(path).sort()) add(join(path, name));
  };
  try {
    add(root);
    return hash.digest('hex');
  } catch {
    // What cannot be read counts as changed.
    return randomUUID();
  }
}
