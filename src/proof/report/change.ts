import { git } from '../../host/git/run.ts';
import { total } from '../../host/lists.ts';
import type { Proof } from '../proof.ts';

export interface ChangedFile {
  path: string;
  /** Its earlier path, if it moved. */
  from?: string;
  insertions: number;
  deletions: number;
  binary: boolean;
}

export interface Change {
  base: string;
  head: string;
  /** Oldest first. */
  commits: { id: string; subject: string }[];
  files: ChangedFile[];
}

const NUMSTAT = /(\d+|-)\t(\d+|-)\t(?:\0([^\0]+)\0)?([^\0]+)\0/g;

export async function readChange(cwd: string, base: string, head: string): Promise<Change> {
  const [log, numstat] = await Promise.all([
    git(cwd, ['rev-list', '--reverse', '--no-commit-header', '--format=%h %s', `${base}..${head}`]),
    git(cwd, ['diff-tree', '-r', '-M', '-z', '--numstat', base, head]),
  ]);
  return {
    base,
    head,
    commits: Array.from(log.matchAll(/^(\w+) (.*)$/gm), ([, id = '', subject = '']) => ({ id, subject })),
    files: Array.from(numstat.matchAll(NUMSTAT), ([, added, removed, from, path = '']) => ({
      path,
      from,
      insertions: Number(added) || 0,
      deletions: Number(removed) || 0,
      binary: added === '-',
    })),
  };
}

export const readPatch = (cwd: string, { base, head }: Change): Promise<string> =>
  git(cwd, ['diff-tree', '-r', '-M', '-p', base, head]);

export const diffstatOf = ({ files }: Change): Proof['diffstat'] => ({
  files: files.length,
  insertions: total(files, 'insertions'),
  deletions: total(files, 'deletions'),
});
