import { Refusal } from '../errors.ts';
import { findGitDirs, type GitDirs, stateDirIn } from './dirs.ts';

export interface Repository extends GitDirs {
  /** Holds the ledger, locks and logs. */
  stateDir: string;
}

export function openRepository(cwd: string): Repository {
  const dirs = findGitDirs(cwd);
  if (!dirs)
    throw new Refusal(`${cwd} is not in a git repository.\nChange to your project's folder, or type: git init`);
  return { ...dirs, stateDir: stateDirIn(dirs) };
}
