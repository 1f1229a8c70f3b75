import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { discardScratchCheckouts } from '../../gates/checkouts.ts';
import { EXIT, Refusal } from '../../host/errors.ts';
import { listFolder } from '../../host/files/files.ts';
import { WorktreeManager } from '../../host/git/worktree-manager.ts';
import { tryLock } from '../../host/process/lock.ts';
import { ownsWorktree } from '../../supervisor/branch/run-worktree.ts';
import { standingsOf } from '../../supervisor/state/every-run.ts';
import type { History } from '../../supervisor/state/history.ts';
import { type RunStore, SUPERVISOR_LOCK } from '../../supervisor/state/run-store.ts';
import { isFinished, type RunStatus, statusFromLedger } from '../../supervisor/state/status.ts';
import { print, printJson } from '../output.ts';
import { taskState } from '../running/tasks.ts';
import { openStore } from '../store.ts';

interface CleanFlags {
  run?: string;
  dryRun?: boolean;
  json?: boolean;
}

interface Cleaned {
  run: string;
  /** Which of `worktree` and `logs` went. */
  removed: string[];
  /** The ref that holds what was uncommitted. */
  saved: string | null;
  /** Why the worktree stays. */
  kept: string | null;
}

async function cleanWorktree(manager: WorktreeManager, history: History, dryRun: boolean): Promise<Cleaned> {
  const untouched: Cleaned = { run: history.id, removed: [], saved: null, kept: null };
  const worktree = ownsWorktree(history) ? manager.open(history.started.worktree) : undefined;
  if (!worktree) return untouched;
  if (worktree.gitDir === manager.repository.gitDir) return { ...untouched, kept: 'you are in it' };
  if (existsSync(join(worktree.gitDir, 'locked'))) return { ...untouched, kept: 'it is locked (git worktree unlock)' };
  if (dryRun) return { ...untouched, removed: ['worktree'] };
  const removal = await manager.remove(worktree, history.id);
  const saved = removal.savedRef ?? null;
  return removal.removed
    ? { ...untouched, saved, removed: ['worktree'] }
    : { ...untouched, saved, kept: `it holds a repository of its own, ${join(worktree.path, removal.holds)}` };
}

/** Undefined if the run has been taken up again, or has nothing left. */
async function cleanRun(
  store: RunStore,
  manager: WorktreeManager,
  id: string,
  dryRun: boolean,
): Promise<Cleaned | undefined> {
  const dir = store.dirOf(id);
  const logs = (): string[] => listFolder(dir).filter((name) => !name.endsWith('.lock'));
  if (logs().length === 0 && !existsSync(manager.pathFor(id))) return undefined;
  using last = new DisposableStack();
  using lock = await tryLock(dir, SUPERVISOR_LOCK);
  if (!lock.held) return undefined;
  // After the lock, whose file is in the folder.
  last.defer(() => readdirSync(dir).length === 0 && rmdirSync(dir));
  const history = store.load(id);
  if (!history || !isFinished(history.ended?.state)) return undefined;
  const cleaned = await cleanWorktree(manager, history, dryRun);
  if (logs().length > 0) cleaned.removed.push('logs');
  if (!dryRun) {
    await discardScratchCheckouts(manager, id);
    for (const name of logs()) rmSync(join(dir, name), { recursive: true, force: true });
  }
  return cleaned.removed.length > 0 || cleaned.kept ? cleaned : undefined;
}

/** Only a run that still has a folder has anything to clean, and a long ledger holds many more than those. */
function runsOnDisk(store: RunStore, manager: WorktreeManager): RunStatus[] {
  const folders = [store.dirOf(''), manager.pathFor('')].flatMap((dir) => listFolder(dir));
  return standingsOf(store, new Set(folders)).map(({ status }) => status);
}

/** Only the logs: the worktree that a task leaves is its result, and the operator's to merge. */
function cleanTasks(store: RunStore, runs: RunStatus[], dryRun: boolean): Cleaned[] {
  const folders = listFolder(store.dirOf(''));
  const tasks = folders.filter((id) => !runs.some(({ run }) => run === id) && taskState(store.ledger, id) === 'over');
  if (!dryRun) for (const id of tasks) rmSync(store.dirOf(id), { recursive: true, force: true });
  return tasks.map((run) => ({ run, removed: ['logs'], saved: null, kept: null }));
}

function describe({ run, removed, saved, kept }: Cleaned, dryRun: boolean): string {
  return [
    removed.length > 0 && `${run}: ${dryRun ? 'would remove' : 'removed'} its ${removed.join(' and ')}`,
    kept && `${run}: its worktree stays, because ${kept}`,
    saved &&
      `  Uncommitted work was saved.\n  See it: git show ${saved}\n  Get it back: git restore --source ${saved} -- <path>`,
  ]
    .filter(Boolean)
    .join('\n');
}

export async function clean(
  name: string | undefined,
  { run = name, dryRun = false, json }: CleanFlags,
): Promise<number> {
  const store = openStore();
  const named = run === undefined ? undefined : statusFromLedger(store, store.find(run));
  if (named && !isFinished(named.state)) {
    throw new Refusal(
      `${named.run} is ${named.state}, and only a landed, built or denied run is cleaned.\nTo end it and keep its branch: cplat deny ${named.run}`,
    );
  }
  const manager = new WorktreeManager(store.repository.root);
  const runs = named ? [named] : runsOnDisk(store, manager);
  const cleaned = named ? [] : cleanTasks(store, runs, dryRun);
  if (!json) for (const task of cleaned) print(describe(task, dryRun));
  for (const { run: id } of runs.filter(({ state }) => isFinished(state))) {
    const result = await cleanRun(store, manager, id, dryRun);
    if (result) cleaned.push(result);
    if (result && !json) print(describe(result, dryRun));
  }
  if (!dryRun) await manager.trash.empty();
  const unfinished = runs.filter(({ state }) => !isFinished(state)).map(({ run: id }) => id);
  if (json) printJson({ dryRun, cleaned, unfinished });
  else {
    print(cleaned.length === 0 ? 'Nothing to clean.' : 'Branches and the ledger are kept.');
    if (unfinished.length > 0) print(`Not finished, so left alone: ${unfinished.join(', ')}`);
  }
  return EXIT.done;
}
