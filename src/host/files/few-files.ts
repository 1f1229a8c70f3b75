import { opendirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ifPresent } from './files.ts';

/** A folder with more than this in it was made by a program. */
const HANDFUL = 50;

/** The files at or below an entry; undefined if there are more than a handful. */
export function fewFilesIn(root: string, entry: string): string[] | undefined {
  if (!entry.endsWith('/')) return [entry];
  using folder = ifPresent(() => opendirSync(join(root, entry), { recursive: true }));
  const files: string[] = [];
  for (let found = folder?.readSync(); found; found = folder?.readSync()) {
    if (!found.isDirectory() && files.push(relative(root, join(found.parentPath, found.name))) > HANDFUL)
      return undefined;
  }
  return files;
}
