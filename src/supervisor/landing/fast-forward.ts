import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, writeOrRemove } from '../../host/files/files.ts';
import { gitDirsAt } from '../../host/git/dirs.ts';
import { listCheckouts } from '../../host/git/query.ts';
import { failureOf, type GitOptions, isAncestor, tryGit } from '../../host/git/run.ts';
import type { Change } from '../../host/git/trees.ts';
import { dirtyPaths, Worktree } from '../../host/git/worktree.ts';
import type { CommandResult } from '../../host/process/run.ts';
import { oneLine } from '../../host/text/text.ts';
import { withOurTicks } from '../branch/ticks.ts';
import type { RunFacts, RunWith } from '../run.ts';
import type { LandAttempt } from './landing.ts';

/** After Ctrl-C, how long git may go on: stopping it halfway would leave the operator's checkout half updated. */
const FINISH_MS = 2000;

/** Moves the base from `base` to `head`, with the checkout that has it, if one does. The operator's edits are never touched. */
export async function fastForward(run: RunWith<'config' | 'signal'>, base: string, head: string): Promise<LandAttempt> {
  const { branch, history, config, signal } = run;
  const { cwd } = branch.objects;
  const late = new AbortController();
  signal.throwIfAborted();
  signal.addEventListener('abort', () => setTimeout(() => late.abort(signal.reason), FINISH_MS).unref(), {
    once: true,
  });
  const options = { signal: late.signal, timeoutMs: config.gateTimeoutMs };

  const holder = (await listCheckouts(cwd)).find((checkout) => checkout.branch === history.started.base);
  const dirs = holder && gitDirsAt(holder.path);
  // Unlike update-ref, fetch refuses a branch that is being rebased or bisected.
  const quietly = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-maintenance'];
  const result = dirs
    ? await updateCheckout(run, new Worktree(dirs.root, dirs.gitDir), base, head, options)
    : await tryGit(cwd, ['fetch', ...quietly, '.', `${head}:${run.baseRef}`], options);
  if ('kind' in result) return result;

  const now = (await branch.objects.commit(run.baseRef))?.id;
  if (now === head || (await isAncestor(cwd, head, run.baseRef))) return { kind: 'done' };
  return now === base ? { kind: 'obstructed', why: failureOf(['merge'], result).message } : { kind: 'moved' };
}

async function updateCheckout(
  run: RunFacts,
  checkout: Worktree,
  base: string,
  head: string,
  options: GitOptions,
): Promise<CommandResult | LandAttempt> {
  const { branch, ready } = run;
  const incoming = await branch.diff(base, head);
  const copiedIn = new Map((await branch.diff(ready.origin, ready.commit)).map(({ path, after }) => [path, after?.id]));
  const dirty = new Set(dirtyPaths(await checkout.status('all')));
  // git does not list an ignored spec, and would refuse to overwrite it.
  const isIgnoredCopy = ({ path, before }: Change): boolean =>
    !before && copiedIn.has(path) && existsSync(join(checkout.path, path));
  const contested = incoming.filter((change) => dirty.has(change.path) || isIgnoredCopy(change));

  const inTheWay = incoming
    .filter(({ path, oldPath }) => path !== oldPath && dirty.has(oldPath) && existsSync(join(checkout.path, oldPath)))
    .map(({ oldPath }) => oldPath);
  const copies: Copy[] = [];
  const editedLists: Copy[] = [];
  const ticked = (path: string): Promise<string | undefined> =>
    withOurTicks(
      run,
      path,
      { head, shared: base },
      ifPresent(() => readFileSync(join(checkout.path, path))),
    );
  for (const change of contested) {
    const copy = await copyOf(checkout, change, copiedIn.get(change.path));
    if (copy && !copy.isEdited) copies.push(copy);
    else if (copy && (await ticked(change.path)) !== undefined) editedLists.push(copy);
    else inTheWay.push(change.path);
  }
  if (inTheWay.length > 0) {
    const why = `uncommitted edits in ${checkout.path} are in the way: ${oneLine(inTheWay.join(', '), 600)}\nCommit them, or move them aside.`;
    return { kind: 'obstructed', why };
  }

  const restore = async (files: Copy[], ...places: string[]): Promise<CommandResult | undefined> =>
    files.length > 0
      ? await checkout.tryGit(['restore', `--source=${head}`, ...places, '--', ...files.map(({ path }) => path)])
      : undefined;
  // git leaves a file alone whose index entry is already the new one, so an edited list is never off the disk.
  const steps = [await restore(copies, '--staged', '--worktree'), await restore(editedLists, '--staged')];
  const merge = ['merge', '--quiet', '--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-squash', head];
  const result = steps.find((step) => step?.passed === false) ?? (await checkout.tryGit(merge, options));
  if (!result.passed && (await branch.objects.commit(run.baseRef))?.id === base) {
    for (const list of editedLists) await putBackInIndex(checkout, head, list);
    await putBack(checkout, head, base, copies);
    return result;
  }
  for (const { path } of editedLists) {
    const text = await ticked(path);
    if (text !== undefined) writeOrRemove(join(checkout.path, path), text);
  }
  return result;
}

/** A file of the operator's that the landing would write. */
interface Copy {
  path: string;
  bytes: Buffer | undefined;
  /** Its line of `git ls-files --stage`; empty if it is not in the index. */
  indexed: string;
  /** If not, the branch has its content, and replacing it loses nothing. */
  isEdited: boolean;
}

/** Unedited is the spec that was copied in, or what an interrupted landing wrote. Undefined if the index alone holds work. */
async function copyOf(
  checkout: Worktree,
  { path, before, after }: Change,
  copiedIn: string | undefined,
): Promise<Copy | undefined> {
  const file = join(checkout.path, path);
  const stats = ifPresent(() => lstatSync(file));
  if (stats && !stats.isFile()) return undefined;
  const content = stats && (await checkout.git(['hash-object', '--', path]));
  const indexed = await checkout.git(['ls-files', '--stage', '-z', '--', path]);
  const stagedContent = indexed.split(' ')[1];
  const known = [after?.id, ...(copiedIn ? [copiedIn] : [])];
  if (![...known, content, before?.id, undefined].includes(stagedContent)) return undefined;
  return { path, bytes: stats && readFileSync(file), indexed, isEdited: !known.includes(content) };
}

/** A hook can refuse the update of the ref after git has already written the files. */
async function putBack(checkout: Worktree, head: string, base: string, copies: Copy[]): Promise<void> {
  await checkout.tryGit(['read-tree', '-m', '-u', head, base]);
  for (const copy of copies) {
    await putBackInIndex(checkout, head, copy);
    writeOrRemove(join(checkout.path, copy.path), copy.bytes);
  }
}

async function putBackInIndex(checkout: Worktree, head: string, { path, indexed }: Copy): Promise<void> {
  await checkout.tryGit(['update-index', '-z', '--index-info'], {
    input: indexed || `0 ${'0'.repeat(head.length)}\t${path}\0`,
  });
}
