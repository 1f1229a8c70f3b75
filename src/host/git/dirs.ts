import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ifPresent, readText } from '../files/files.ts';

export interface GitDirs {
  /** The top of the checkout. */
  root: string;
  gitDir: string;
  /** Shared by all worktrees of the repository. */
  commonDir: string;
}

/** The git dirs of a checkout whose top is `root`. Read from the files: the player must find its ledger without git. */
export function gitDirsAt(root: string): GitDirs | undefined {
  const dotGit = join(root, '.git');
  const found = ifPresent(() => statSync(dotGit));
  if (!found) return undefined;
  const named = found.isFile() ? resolve(root, readText(dotGit)?.replace('gitdir:', '').trim() ?? '') : dotGit;
  if (!existsSync(join(named, 'HEAD'))) return undefined;
  // `.git` may be a link, and every checkout must arrive at the same common dir.
  const gitDir = realpathSync(named);
  return { root, gitDir, commonDir: resolve(gitDir, readText(join(gitDir, 'commondir'))?.trim() ?? '') };
}

export function findGitDirs(cwd: string): GitDirs | undefined {
  for (let dir = realpathSync(cwd); ; dir = dirname(dir)) {
    const dirs = gitDirsAt(dir);
    if (dirs || dir === dirname(dir)) return dirs;
  }
}

export function stateDirIn({ commonDir }: GitDirs): string {
  return join(commonDir, 'cplat');
}
