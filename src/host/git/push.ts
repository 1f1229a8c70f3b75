import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isExecutable } from '../process/programs.ts';
import { type CommandResult, runCommand } from '../process/run.ts';
import { type GitOptions, tryGit } from './run.ts';
import type { Worktree } from './worktree.ts';

interface Push {
  remote: string;
  url: string;
  commit: string;
  ref: string;
  /** Where the remote has the ref now. */
  from: string | undefined;
}

/** The pre-push hook may run the checkout's code, so it is confined. The push needs the operator's login, so it is not. */
async function confinedHook(worktree: Worktree, push: Push, options: GitOptions): Promise<CommandResult | undefined> {
  const { remote, url, commit, ref, from = '0'.repeat(commit.length) } = push;
  const paths = await worktree.git(['rev-parse', '--git-path', 'hooks/pre-push', '--git-common-dir']);
  const [hook = '', commonDir = ''] = paths.split('\n').map((path) => resolve(worktree.path, path));
  if (!isExecutable(hook)) return undefined;
  const input = `${commit} ${commit} ${ref} ${from}\n`;
  await using confinement = await worktree.sandbox?.enter(worktree);
  const env = { ...worktree.env(), GIT_LFS_SKIP_PUSH: '1' };
  const pipes = { stdin: true, stdout: true };
  const checked = await runCommand([hook, remote, url], {
    ...options,
    cwd: worktree.path,
    env,
    input,
    pipes,
    confinement,
  });
  // git-lfs uploads from that hook.
  const uploads = checked.passed && existsSync(join(commonDir, 'lfs/objects'));
  return uploads ? await tryGit(worktree.path, ['lfs', 'pre-push', remote, url], { ...options, input }) : checked;
}

/** One ref, never forced. From the worktree, so that a pre-push hook sees the branch and not the operator's files. */
export async function pushFrom(worktree: Worktree, push: Push, options: GitOptions): Promise<CommandResult> {
  const hook = worktree.sandbox && (await confinedHook(worktree, push, options));
  if (hook && !hook.passed) return { ...hook, exitCode: hook.exitCode && 1 };
  const args = ['push', '--porcelain', '--no-follow-tags', '--recurse-submodules=no', '--', push.remote];
  const hookless = worktree.sandbox !== undefined;
  return await tryGit(worktree.path, [...args, `${push.commit}:${push.ref}`], { ...options, hookless });
}
