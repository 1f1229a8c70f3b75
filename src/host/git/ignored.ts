import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fewFilesIn } from '../files/few-files.ts';
import { ifPresent, readText, replaceFile } from '../files/files.ts';
import type { Worktree } from './worktree.ts';

const LARGEST_BYTES = 1024 * 1024;

const listPath = ({ gitDir }: Worktree): string => join(gitDir, 'cplat-generated');

/** What git ignores in a checkout. A folder that is ignored whole is one entry, `folder/`. */
export async function ignoredEntries(worktree: Worktree): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  return (await worktree.git(args)).split('\0').filter(Boolean);
}

/** Notes ignored entries as made by the project's own commands, and so as nobody's work. */
export function noteGenerated(worktree: Worktree, entries: string[]): void {
  const known = readText(listPath(worktree))?.split('\0') ?? [];
  replaceFile(listPath(worktree), [...new Set([...known, ...entries])].join('\0'));
}

/** Ignored text files that the project's commands did not make, and that so may be someone's work. */
export async function ignoredWork(worktree: Worktree): Promise<string[]> {
  const generated = readText(listPath(worktree))?.split('\0');
  if (!generated) return [];
  const added = new Set(await ignoredEntries(worktree)).difference(new Set(generated));
  const isText = (path: string): boolean => {
    const stats = ifPresent(() => lstatSync(path));
    return stats?.isFile() === true && stats.size < LARGEST_BYTES && !readFileSync(path).includes(0);
  };
  const files = [...added].flatMap((entry) => fewFilesIn(worktree.path, entry) ?? []);
  return [...new Set(files)].filter((file) => !generated.includes(file) && isText(join(worktree.path, file)));
}
