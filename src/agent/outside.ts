// For a session that runs unconfined: what the operator has is saved before it, and compared afterwards.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, readText, stateHome } from '../host/files/files.ts';
import { isWithin } from '../host/files/paths.ts';
import { gitDirsAt } from '../host/git/dirs.ts';
import { listCheckouts } from '../host/git/query.ts';
import type { Repository } from '../host/git/repository.ts';
import { git, tryGit } from '../host/git/run.ts';
import { diffTrees, scratchCommit } from '../host/git/trees.ts';
import { dirtyPaths, keepCommit, Worktree } from '../host/git/worktree.ts';
import { headRef } from '../host/sandbox/private-git.ts';
import { firstFew, shortSha } from '../host/text/text.ts';

interface Look {
  /** Ref → commit. */
  refs: Map<string, string>;
  stashes: string[];
  /** Checkout → a commit of its files as they stand. */
  files: Map<string, string>;
  /** Name in the git dir → content. */
  settings: Map<string, string | undefined>;
}

export interface OutsideChanges {
  changes: string[];
  /** Holds the files, branches and stash as they were. */
  ref: string;
}

const MOST_NAMED = 20;

async function filesOf(path: string): Promise<[string, string][]> {
  const gitDir = gitDirsAt(path)?.gitDir;
  const checkout = gitDir && new Worktree(path, gitDir);
  const status = checkout && (await checkout.status());
  if (!checkout || !status || status.head === '(initial)') return [];
  return [[path, dirtyPaths(status).length > 0 ? await checkout.snapshot('Uncommitted work') : status.head]];
}

async function look({ root, commonDir }: Repository, own: Worktree, ownRef: string | undefined): Promise<Look> {
  const [listing, stashes, checkouts] = await Promise.all([
    git(root, ['for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/tags', 'refs/remotes']),
    tryGit(root, ['rev-list', '--walk-reflogs', 'refs/stash', '--']),
    listCheckouts(root),
  ]);
  const isCplats = ({ path }: { path: string }): boolean => path === own.path || isWithin(path, stateHome());
  const refs = new Map([...listing.matchAll(/(\S+) (\w+)/g)].map(([, ref = '', id = '']) => [ref, id]));
  for (const { branch } of checkouts.filter((each) => isCplats(each) && each.path !== own.path))
    refs.delete(`refs/heads/${branch}`);
  refs.delete(ownRef ?? '');
  const files = await Promise.all(checkouts.filter((each) => !isCplats(each)).map(({ path }) => filesOf(path)));
  const hooks = ifPresent(() => readdirSync(join(commonDir, 'hooks'), { withFileTypes: true })) ?? [];
  const names = ['config', ...hooks.filter((entry) => entry.isFile()).map(({ name }) => `hooks/${name}`)];
  const settings = new Map(names.map((name) => [name, readText(join(commonDir, name))]));
  return { refs, stashes: stashes.stdout.match(/\w+/g) ?? [], files: new Map(files.flat()), settings };
}

function differing<T>(before: Map<string, T>, after: Map<string, T>): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));
}

async function changesBetween(root: string, before: Look, after: Look): Promise<string[]> {
  const changes = differing(before.refs, after.refs).map((ref) => {
    const [was, name] = [before.refs.get(ref), ref.replace(/^refs\/(?:heads\/)?/, '')];
    return was
      ? `${name} was ${after.refs.has(ref) ? 'moved from' : 'deleted at'} ${shortSha(was)}`
      : `${name} was made`;
  });
  for (const [path, was] of before.files) {
    const now = after.files.get(path);
    const files = now && now !== was ? await diffTrees(root, was, now) : [];
    changes.push(...(now ? files.map((file) => `${join(path, file.path)} was changed`) : [`${path} is gone`]));
  }
  const taken = before.stashes.filter((entry) => !after.stashes.includes(entry));
  return [
    ...changes,
    ...taken.map((entry) => `the stash lost ${shortSha(entry)}`),
    ...differing(before.settings, after.settings).map((name) => `.git/${name} was changed`),
  ];
}

/** Saves the operator's uncommitted work, branches and stash. The function that it resolves to says what has changed since. */
export async function watchOutside(
  repository: Repository,
  worktree: Worktree,
  owner: string,
): Promise<() => Promise<OutsideChanges | undefined>> {
  const { root } = repository;
  const ownRef = await headRef(worktree.gitDir);
  const before = await look(repository, worktree, ownRef);
  const branches = [...before.refs].filter(([ref]) => ref.startsWith('refs/heads/')).map(([, id]) => id);
  const parents = [...new Set([...before.files.values(), ...before.stashes, ...branches])];
  const tree = `${before.files.get(root) ?? 'HEAD'}^{tree}`;
  const saved = await scratchCommit(root, tree, 'Your files, branches and stash before an unconfined session', parents);
  await git(root, ['update-ref', `refs/cplat/${owner}/before-session`, saved]);
  return async () => {
    const changes = await changesBetween(root, before, await look(repository, worktree, ownRef));
    if (changes.length === 0) return undefined;
    return { changes: firstFew(changes, MOST_NAMED), ref: await keepCommit(root, owner, saved) };
  };
}
