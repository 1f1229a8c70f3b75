import { existsSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Checkout } from '../../gates/checkout.ts';
import { WORK } from '../../gates/checkouts.ts';
import { Refusal } from '../../host/errors.ts';
import { ifPresent } from '../../host/files/files.ts';
import { listCheckouts } from '../../host/git/query.ts';
import { git, isAncestor, tryGit } from '../../host/git/run.ts';
import { dirtyPaths, keepCommit, removeLocksUnder, type Worktree } from '../../host/git/worktree.ts';
import type { WorktreeManager } from '../../host/git/worktree-manager.ts';
import { recoverSandboxes } from '../../host/sandbox/sandbox.ts';
import { refuseNewerUnitsFile } from '../../units/units-file.ts';
import type { History } from '../state/history.ts';
import type { Journal } from '../state/journal.ts';
import type { Branch } from './branch.ts';

/** Whether cplat made the run's worktree. One that it adopted is the operator's, and is never reset or removed. */
export function ownsWorktree({ id, started }: History): boolean {
  return started.worktree.endsWith(`/${id}/work`);
}

export function worktreePathFor(manager: WorktreeManager, id: string): string {
  return manager.pathFor(join(id, WORK));
}

/** Once the run's processes are ended, git's locks on what is the run's alone are stale. */
export function removeStaleLocks(commonDir: string, history: History, worktree: Worktree | undefined): void {
  removeLocksUnder(join(commonDir, 'refs/cplat', history.id));
  if (!ownsWorktree(history)) return;
  if (worktree) removeLocksUnder(worktree.gitDir);
  const branchLock = join(commonDir, 'refs/heads', `${history.started.branch}.lock`);
  if (existsSync(branchLock)) rmSync(branchLock);
}

/** The worktree in which sessions work. Nothing is cleared out of it before it is saved. */
export class RunWorktree extends Checkout {
  constructor(
    worktree: Worktree,
    readonly journal: Journal,
    readonly branch: Branch,
  ) {
    super(WORK, worktree, ownsWorktree(journal.history));
  }

  /** Finds the worktree of a run that has begun, and makes it again if it is gone. */
  static async reopen(manager: WorktreeManager, journal: Journal, branch: Branch): Promise<RunWorktree> {
    const { history } = journal;
    const { worktree: path } = history.started;
    const { root, commonDir } = manager.repository;
    // The repository has been moved, and the worktree still points at where it was.
    if (!manager.open(path) && existsSync(join(path, '.git')) && !existsSync(history.started.root))
      await tryGit(root, ['worktree', 'repair', path]);
    const found = manager.open(path);
    if (found) refuseNewerUnitsFile(found.gitDir);
    removeStaleLocks(commonDir, history, found);
    await restoreBranch(root, branch, history);
    await recoverSandboxes(manager.repository, journal.owner);
    if (found) return new RunWorktree(found, journal, branch).#afterCrash();

    const real = join(ifPresent(() => realpathSync(dirname(path))) ?? dirname(path), 'work');
    const holder = (await listCheckouts(root)).find(
      (other) => other.branch === branch.name && ![path, real].includes(other.path),
    );
    if (holder) {
      throw new Refusal(
        `${branch.name} is checked out in ${holder.path}, so the run's worktree cannot have it.\nSwitch that checkout to another branch, then type: cplat resume ${history.id}`,
      );
    }
    return new RunWorktree(await manager.createAt(path, { from: branch.name, branch: branch.name }), journal, branch);
  }

  async #afterCrash(): Promise<this> {
    if (this.gatesRunning) await this.setAside('what an interrupted gate left in the worktree');
    this.gatesRunning = false;
    return this;
  }

  async save(what: string): Promise<void> {
    const { id } = this.journal.history;
    this.journal.record({ type: 'saved', ref: await this.worktree.save(id, await this.status()), what });
  }

  /** Clears uncommitted edits out of the way, once they are saved. */
  async setAside(what: string): Promise<void> {
    if (!this.owned || (await this.dirtyPaths()).length === 0) return;
    await this.save(what);
    await this.worktree.discardChanges();
    this.touched();
  }

  /** A session may wander off to a detached HEAD or a branch of its own. What it did there stays reachable. */
  async returnToBranch(): Promise<void> {
    const { worktree, branch, journal } = this;
    const { id } = journal.history;
    await restoreBranch(worktree.path, branch, journal.history);
    const status = await this.status();
    if (status.branch === branch.name) return;

    const where = status.branch ?? 'a detached HEAD';
    if (dirtyPaths(status).length > 0) await this.save(`edits left on ${where}`);
    if (!(await isAncestor(worktree.path, status.head, `refs/heads/${branch.name}`))) {
      journal.record({
        type: 'saved',
        ref: await keepCommit(worktree.path, id, status.head),
        what: `commits made on ${where}`,
      });
    }
    await worktree.tryGit(['rebase', '--quit']);
    const carried = await worktree.tryGit(['checkout', '--quiet', branch.name, '--']);
    if (!carried.passed)
      await worktree.git(['checkout', '--quiet', ...(this.owned ? ['--force'] : []), branch.name, '--']);
    this.touched();
  }
}

async function restoreBranch(cwd: string, branch: Branch, { lastCommit }: History): Promise<void> {
  if (lastCommit && !(await branch.tip())) await git(cwd, ['update-ref', `refs/heads/${branch.name}`, lastCommit]);
}
