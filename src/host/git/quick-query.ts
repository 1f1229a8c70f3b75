import { spawnSync } from 'node:child_process';
import type { GitDirs } from '../git-dirs.js';

/**
 * The commits of `branch` from `origin` on; undefined if git cannot tell. For `status`, which must be quick: execa is slow
 * to load, and simple-git keeps the process alive for 50 ms after its answer.
 */
export function commitsOn({ commonDir }: GitDirs, origin: string, branch: string): Set<string> | undefined {
  const args = ['--git-dir', commonDir, 'rev-list', `refs/heads/${branch}`, '--not', `${origin}^@`, '--'];
  const { status, stdout } = spawnSync('git', args, { encoding: 'utf8', maxBuffer: 256 << 20 });
  return status === 0 ? new Set(stdout.split('\n')) : undefined;
}
