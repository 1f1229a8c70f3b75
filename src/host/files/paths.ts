import { hash } from 'node:crypto';
import { homedir } from 'node:os';
import { basename, dirname } from 'node:path';
import { slugify } from '../text/text.ts';

/** Whether `path` is `folder` or lies below it. Both are normalised, and both absolute or both from one root, `.`. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '.' || path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
}

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}

/** What a repository's folder is called in the user's state and cache folders. */
export function folderNameFor(commonDir: string): string {
  return `${slugify(basename(dirname(commonDir))) || 'repo'}-${hash('sha256', commonDir).slice(0, 8)}`;
}
