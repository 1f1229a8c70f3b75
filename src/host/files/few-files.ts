import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from './files.ts';

/** A folder with more than this in it was made by a program. */
const HANDFUL = 50;

/** The files at or below an entry, where a folder's ends in `/`; undefined if there are more than a handful. */
export function fewFilesIn(root: string, entry: string): string[] | undefined {
  if (!entry.endsWith('/')) return [entry];
  const [folders, files]: [string[], string[]] = [[entry], []];
  // Not `recursive`, with which the binary's runtime follows links.
  for (const folder of folders) {
    for (const found of ifPresent(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? []) {
      if (found.isDirectory()) folders.push(`${folder}${found.name}/`);
      else if (files.push(folder + found.name) > HANDFUL) return undefined;
    }
  }
  return files;
}
