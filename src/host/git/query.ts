import { simpleGit } from 'simple-git';
import { findGitDirs } from './dirs.ts';
import type { GitObjects } from './objects.ts';
import { tryGit } from './run.ts';

/**
 * Asks git a question that changes nothing. simple-git waits 50 ms on a command that prints nothing, so a hot path
 * that may get an empty answer uses `git` from run.ts instead.
 */
async function queryGit(cwd: string, args: string[]): Promise<string> {
  const client = simpleGit({
    baseDir: cwd,
    trimmed: true,
    // Otherwise a timer keeps cplat alive for 50 ms after the answer.
    completion: { onExit: false },
    // By default a failure that prints nothing on stderr counts as success.
    errors: (error, { exitCode }) =>
      error ?? (exitCode === 0 ? undefined : new Error(`git ${args[0]} exited ${exitCode}`)),
  });
  return client.raw(args);
}

/** The repository's main line, among the branches under `refs`. */
export async function defaultBranch(objects: GitObjects, refs = 'refs/heads'): Promise<string | undefined> {
  const remote = (await tryGit(objects.cwd, ['symbolic-ref', '--short', 'refs/remotes/origin/HEAD'])).stdout.trim();
  const configured = (await tryGit(objects.cwd, ['config', 'init.defaultBranch'])).stdout.trim();
  for (const name of [remote.replace(/^origin\//, ''), 'main', 'master', 'trunk', configured, 'develop']) {
    if (name && (await objects.commit(`${refs}/${name}`))) return name;
  }
  return undefined;
}

interface CheckoutOfBranch {
  path: string;
  branch: string | undefined;
}

export async function listCheckouts(cwd: string): Promise<CheckoutOfBranch[]> {
  const listing = await queryGit(cwd, ['worktree', 'list', '--porcelain', '-z']);
  const here = findGitDirs(cwd);
  // The main checkout comes first. Where its git dir lies elsewhere, as a submodule's does, git lists that in its place.
  const main = here?.gitDir === here?.commonDir ? here?.root : undefined;
  return listing.split('\0\0').flatMap((record, index) => {
    const field = (prefix: string): string | undefined =>
      record
        .split('\0')
        .find((line) => line.startsWith(prefix))
        ?.slice(prefix.length);
    const path = (index === 0 && main) || field('worktree ');
    return path ? [{ path, branch: field('branch refs/heads/') }] : [];
  });
}

/** Commit → tree, for the commits of `head` from `origin` on. */
export async function commitsSince(cwd: string, origin: string, head: string): Promise<Map<string, string>> {
  const log = await queryGit(cwd, [
    'rev-list',
    '--no-commit-header',
    '--format=%H %T',
    '--topo-order',
    head,
    '--not',
    `${origin}^@`,
    '--',
  ]);
  return new Map(log.split('\n').map((line) => line.split(' ') as [string, string]));
}
