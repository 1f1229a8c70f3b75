import { join } from 'node:path';
import type { Boundary, Rule } from './rules.ts';

export const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/** Metadata stays readable, since programs look at every folder above the one that they work in. */
const VERDICTS: Record<Rule['access'], (where: string) => string> = {
  none: (where) => `(deny file-read-data file-write* ${where})\n(deny network-outbound ${where})`,
  read: (where) => `(allow file-read-data ${where})\n(deny file-write* ${where})\n(allow network-outbound ${where})`,
  write: (where) => `(allow file-read-data file-write* ${where})\n(allow network-outbound ${where})`,
};

/** For macOS. The last rule that matches decides. Paths are passed as parameters, so none needs quoting. */
export function seatbeltCommand({ rules, privateNetwork }: Boundary): string[] {
  const profile = [
    '(version 1)\n(allow default)\n(deny file-write*)\n(allow file-write* (subpath "/dev"))',
    ...rules.map(({ access }, index) => VERDICTS[access](`(subpath (param "P${index}"))`)),
    // There is one loopback for the whole machine, so it goes with the rest.
    ...(privateNetwork ? ['(deny network-outbound (remote ip "*:*"))'] : []),
  ];
  return [SANDBOX_EXEC, '-p', profile.join('\n'), ...rules.flatMap(({ path }, index) => ['-D', `P${index}=${path}`])];
}

/** macOS cannot put a private git dir in the repository's place, so the real one is opened file by file. */
export function sharedGitRules(commonDir: string, ownRef: string | undefined): Rule[] {
  const own = ownRef ? [ownRef, `${ownRef}.lock`, `logs/${ownRef}`] : [];
  const rules = (access: Rule['access'], names: string[]): Rule[] =>
    names.map((name) => ({ path: join(commonDir, name), access }));
  return [
    ...rules('read', ['.', 'config', 'hooks', 'refs', 'logs/refs', 'packed-refs', 'worktrees']),
    ...rules('none', ['cplat', 'refs/stash', 'logs/refs/stash']),
    ...rules('write', ['objects', 'lfs', 'packed-refs.lock', ...own]),
  ];
}
