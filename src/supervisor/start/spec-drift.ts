import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreRefusal } from '../../host/errors.ts';
import { decode, readText } from '../../host/files/files.ts';
import type { Commit } from '../../host/git/objects.ts';
import { listCheckouts } from '../../host/git/query.ts';
import { type Item, newItems } from '../../units/source/list.ts';
import type { Branch } from '../branch/branch.ts';
import type { RunFacts } from '../run.ts';
import type { History } from '../state/history.ts';
import type { RunStore } from '../state/run-store.ts';

// A run keeps to its spec as it began. The operator need not.

/** Line endings aside, since git may convert them on checkout. */
export async function isCommittedAs(
  { objects }: Branch,
  commit: string | undefined,
  path: string,
  text: string,
): Promise<boolean> {
  const file = commit === undefined ? undefined : await objects.file(commit, path);
  return file !== undefined && decode(file.bytes).replaceAll('\r\n', '\n') === text.replaceAll('\r\n', '\n');
}

/** Whether the operator's copy of the spec says something that the run has not seen. */
export async function specHasChanged(store: RunStore, history: History, branch: Branch): Promise<boolean> {
  const { started, ready } = history;
  const text = started.adopted ? undefined : readText(join(store.operatorsRoot(history), started.spec.path));
  return text !== undefined && !(await isCommittedAs(branch, ready?.commit, started.spec.path, text));
}

/** A denied run is over. Once its spec is rewritten or its branch deleted, nobody wants to be asked about it again. */
export async function startsOver(store: RunStore, history: History, branch: Branch): Promise<boolean> {
  const { started, ended, pr } = history;
  const { root } = store.repository;
  if (ended?.state !== 'denied' || pr.pushed.size > 0) return false;
  if (!(await branch.tip())) return true;
  // A new run would adopt a branch that the operator has checked out, and the guard would forget what was done on it.
  const holder = (await listCheckouts(root)).find((each) => each.branch === branch.name && existsSync(each.path));
  if (holder && (holder.path === root || holder.path !== started.worktree)) return false;
  return specHasChanged(store, history, branch);
}

/** Open items that reached the spec through the base, and that the plan was never asked to cover. */
export async function itemsAddedSince({ branch, history, source }: RunFacts, head: Commit): Promise<Item[]> {
  const now = await branch.sourceAt(head.id, history.started.spec).catch(ignoreRefusal);
  return newItems(source.items, now?.items ?? []);
}
