import { spawnSync } from 'node:child_process';
import type { GitDirs } from './dirs.ts';

/**
 * The commits of `branch` from `origin` on; undefined if git cannot tell. For `status`, which must be quick, and
 * so loads neither execa nor simple-git.
 */
export function commitsOn({ commonDir }: GitDirs, origin: string, branch: string): Set<string> | undefined {
  const args = ['--git-dir', commonDir, 'rev-list', `refs/heads/${branch}`, '--not', `${origin}^@`, '--'];
  const { status, stdout } = spawnSync('git', args, { encoding: 'utf8', maxBuffer: 256 << 20 });
  return status === 0 ? new Set(stdout.split('\n')) : undefined;
}
