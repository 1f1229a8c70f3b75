import { rmSync } from 'node:fs';
import { scratchPath } from '../files/files.ts';
import { failureOf, git, tryGit } from './run.ts';

export interface TreeEntry {
  mode: string;
  id: string;
}

/** One file's difference between two trees. A side is undefined where the file does not exist. */
export interface Change {
  path: string;
  /** Differs from `path` after a rename. */
  oldPath: string;
  before: TreeEntry | undefined;
  after: TreeEntry | undefined;
}

export async function diffTrees(cwd: string, from: string, to: string): Promise<Change[]> {
  if (from === to) return [];
  const args = ['diff-tree', '-r', '-z', '--find-renames', '--ignore-submodules=none', from, to];
  const fields = (await git(cwd, args)).split('\0');
  const entry = (mode = '', id = ''): TreeEntry | undefined => (Number(mode) ? { mode, id } : undefined);
  const changes: Change[] = [];
  for (let at = 0; at < fields.length - 1; ) {
    const [oldMode, newMode, oldId, newId, status] = fields[at++]?.slice(1).split(' ') ?? [];
    const oldPath = fields[at++] ?? '';
    const path = status?.startsWith('R') ? (fields[at++] ?? '') : oldPath;
    changes.push({ path, oldPath, before: entry(oldMode, oldId), after: entry(newMode, newId) });
  }
  return changes;
}

/** Each path once, and a renamed file under both of its names. */
export function pathsOf(changes: Change[]): string[] {
  return [...new Set(changes.flatMap(({ oldPath, path }) => [oldPath, path]))];
}

export function patchBetween(cwd: string, from: string, to: string, paths: string[]): Promise<string> {
  return git(cwd, ['diff-tree', '-r', '-p', '--find-renames', from, to, '--', ...paths]);
}

/** Runs git commands against a scratch index, so that no checkout's own index is touched. */
export async function withScratchIndex<T>(work: (env: { GIT_INDEX_FILE: string }) => Promise<T>): Promise<T> {
  const index = scratchPath('index');
  return work({ GIT_INDEX_FILE: index }).finally(() => rmSync(index, { force: true }));
}

/** `tree` with some files replaced, or removed where the entry is undefined. */
export function editTree(cwd: string, tree: string, edits: Map<string, TreeEntry | undefined>): Promise<string> {
  if (edits.size === 0) return Promise.resolve(tree);
  const removal = { mode: '0', id: '0'.repeat(tree.length) };
  const input = [...edits].map(([path, { mode, id } = removal]) => `${mode} ${id}\t${path}\0`).join('');
  return withScratchIndex(async (env) => {
    await git(cwd, ['read-tree', tree], { env });
    await git(cwd, ['update-index', '-z', '--index-info'], { env, input });
    return git(cwd, ['write-tree'], { env });
  });
}

export function writeBlob(cwd: string, text: string): Promise<string> {
  return git(cwd, ['hash-object', '-w', '--stdin'], { input: text });
}

const OWN_IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'cplat'],
    [`GIT_${role}_EMAIL`, 'cplat@localhost'],
  ]),
);

/** A commit for cplat's own use. It never lands, so it needs neither the operator's name nor a signature. */
export function scratchCommit(cwd: string, tree: string, message: string, parents: string[] = []): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', '-m', message, ...parents.flatMap((parent) => ['-p', parent]), tree];
  return git(cwd, args, { env: OWN_IDENTITY });
}

/** The tree that merging two commits would give, with conflict markers in the files where they clash. */
export async function trialMerge(
  cwd: string,
  ours: string,
  theirs: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const args = ['merge-tree', '--write-tree', '--no-messages', '--name-only', '-z', ours, theirs];
  const result = await tryGit(cwd, args);
  const [tree, ...conflicts] = result.stdout.split('\0').filter(Boolean);
  if (!tree) throw failureOf(args, result);
  return { tree, conflicts };
}
