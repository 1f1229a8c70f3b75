import { spawnSync } from 'node:child_process';
import { globSync } from 'node:fs';

const TRIAL = '--unshare-user --unshare-pid --ro-bind / / --proc /proc true'.split(' ');

/** Where there is none, the rig runs cplat with --no-sandbox. */
export const HAS_SANDBOX = process.platform === 'darwin' || spawnSync('bwrap', TRIAL).status === 0;
export const NO_SANDBOX = 'bubblewrap is missing or cannot start: sudo apt-get install bubblewrap';

/** For `describe.skipIf`. In CI it is a failure. */
export function lacksSandbox(): boolean {
  if (HAS_SANDBOX) return false;
  if (process.env.CI) throw new Error(NO_SANDBOX);
  process.stderr.write(`Skipped. ${NO_SANDBOX}\n`);
  return true;
}

/** What confined code finds at `~`. It is there once a run has begun. */
export function homeInside({ home }: { home: string }): string {
  return (HAS_SANDBOX && globSync(`${home}/.cache/cplat/*`)[0]) || home;
}
