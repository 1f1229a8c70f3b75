import { existsSync, statSync } from 'node:fs';
import { ifPresent } from '../files/files.ts';
import { type Env, startJob } from '../process/job.ts';
import type { Boundary, Rule } from './rules.ts';

export const OWN_PROCESSES = ['--unshare-user', '--unshare-pid'];
/** Tests that draw or compute on them would otherwise find none. */
const DEVICES = ['dri', 'kvm', 'fuse', 'nvidiactl', 'nvidia-uvm', 'nvidia0'].map((name) => `/dev/${name}`);

function mounts(rules: Rule[]): string[] {
  const emptied: string[] = [];
  const args = rules.flatMap(({ path, access, from = path }) => {
    // A file of cplat's own may be gone by the time that a session runs its next command.
    if (access !== 'none') return [access === 'write' ? '--bind-try' : '--ro-bind-try', from, path];
    const found = ifPresent(() => statSync(path));
    if (!found?.isDirectory()) return found ? ['--ro-bind', '/dev/null', path] : [];
    emptied.push(path);
    return ['--tmpfs', path];
  });
  // Last, since the mount points below them had to be made first.
  return ['--ro-bind', '/', '/', ...args, ...emptied.flatMap((path) => ['--remount-ro', path])];
}

/**
 * Confined code sees no process but its own, so `pkill node` harms nobody. It is not given `--die-with-parent`, which
 * would kill it outright when cplat asks it to end.
 */
export function bubblewrapCommand(
  bwrap: string,
  { rules, privateNetwork }: Boundary,
  shared?: SharedProcesses,
): string[] {
  const command = [
    ...[bwrap, ...(shared ? ['--userns', '8', '--pidns', '9'] : OWN_PROCESSES), '--cap-drop', 'ALL'],
    ...(privateNetwork ? ['--unshare-net'] : []),
    ...mounts(rules),
    ...[
      '--proc',
      '/proc',
      '--dev',
      '/dev',
      ...DEVICES.filter(existsSync).flatMap((path) => ['--dev-bind-try', path, path]),
      '--',
    ],
  ];
  return shared ? ['/bin/sh', '-c', 'exec "$@" 8<"$0/user" 9<"$0/pid"', `/proc/${shared.pid}/ns`, ...command] : command;
}

export interface SharedProcesses extends AsyncDisposable {
  pid: number;
}

/**
 * A list of processes for several commands, so that one can stop the server that another started. Everything in it ends
 * when it is disposed, or cplat dies. Its first process reaps orphans, and cannot be killed from inside.
 */
export async function shareProcesses(bwrap: string, boundary: Boundary, env: Env): Promise<SharedProcesses> {
  const hold = 'echo; PATH=/usr/bin:/bin:$PATH; while cat; [ $? -gt 128 ]; do :; done';
  const args = [...OWN_PROCESSES, '--as-pid-1', '--info-fd', '3', ...mounts(boundary.rules), '/bin/sh', '-c', hold];
  const job = startJob(['/bin/sh', '-c', 'exec "$@" 3>&1 2>&1', 'sh', bwrap, ...args], {
    cwd: '/',
    env,
    stdin: 'pipe',
    childless: true,
  });
  let said = '';
  const ready = new Promise((resolve) => {
    job.stdout.on('data', (chunk) => {
      said += chunk;
      if (said.endsWith('\n\n')) resolve(true);
    });
  });
  if ((await Promise.race([ready, job.exit])) !== true) throw new Error(`the sandbox could not start: ${said.trim()}`);
  return {
    pid: Number(/"child-pid": (\d+)/.exec(said)?.[1]),
    async [Symbol.asyncDispose]() {
      job.stdin?.end();
      await job.exit;
    },
  };
}
