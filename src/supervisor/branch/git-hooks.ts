// The repository's git hooks, run apart from `git commit`: on a message before it is used, or on a whole change.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { failureOf } from '../../host/git/run.ts';
import type { Worktree } from '../../host/git/worktree.ts';
import type { StepOptions } from '../../host/process/step.ts';

/** A formatter that rewrites a file often fails as well, and passes the next time. Several may each take a turn. */
export const MOST_HOOK_TRIES = 4;

const folders = new WeakMap<Worktree, Promise<string>>();

export async function hasHook(worktree: Worktree, name: string): Promise<boolean> {
  const asked = folders.get(worktree) ?? worktree.git(['rev-parse', '--git-path', 'hooks']);
  folders.set(worktree, asked);
  const folder = resolve(worktree.path, await asked);
  // husky installs every hook in .husky/_, and each runs its namesake above, if there is one.
  return existsSync(join(folder, name)) && (basename(folder) !== '_' || existsSync(join(dirname(folder), name)));
}

/** Resolves to what the hook said, if it refused. */
export async function runHook(
  worktree: Worktree,
  [name, ...rest]: [string, ...string[]],
  options: StepOptions,
): Promise<string | undefined> {
  if (!(await hasHook(worktree, name))) return undefined;
  const result = await worktree.tryGit(['hook', 'run', '--ignore-missing', name, '--', ...rest], options);
  return result.passed ? undefined : failureOf([`hook ${name}`], result).message;
}

/** The message as the hooks leave it, and what they said if they refuse it. */
export async function throughMessageHooks(
  worktree: Worktree,
  message: string,
  options: StepOptions,
): Promise<{ message: string; refusal: string | undefined }> {
  const file = join(worktree.gitDir, 'COMMIT_EDITMSG');
  writeFileSync(file, `${message}\n`);
  const refusal =
    (await runHook(worktree, ['prepare-commit-msg', file, 'message'], options)) ??
    (await runHook(worktree, ['commit-msg', file], options));
  return { message: readFileSync(file, 'utf8').trim(), refusal };
}
