import { join } from 'node:path';
import { stateHome } from '../host/files/files.ts';
import { findGitDirs, stateDirIn } from '../host/git/dirs.ts';

/** The folder of the ledger, locks and logs: in the repository's common git dir, or the user's state folder outside one. */
export function stateDirFor(cwd: string): string {
  const dirs = findGitDirs(cwd);
  return dirs ? stateDirIn(dirs) : stateHome();
}

export function ledgerPathIn(stateDir: string): string {
  return join(stateDir, 'ledger.jsonl');
}
