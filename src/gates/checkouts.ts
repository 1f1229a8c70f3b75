import { join } from 'node:path';
import { detectSetup } from '../host/config/config.ts';
import { isManifest } from '../host/config/manifests.ts';
import { readText, replaceFile } from '../host/files/files.ts';
import { copySubmodules } from '../host/git/submodules.ts';
import { scratchCommit } from '../host/git/trees.ts';
import { dirtyPaths, type Worktree } from '../host/git/worktree.ts';
import type { WorktreeManager } from '../host/git/worktree-manager.ts';
import type { StepOptions, StepResult } from '../host/process/step.ts';
import type { EventOf, RunRules } from '../ledger/run-events.ts';
import type { Workplace } from '../supervisor/branch/run-worktree.ts';
import type { Journal } from '../supervisor/state/journal.ts';
import type { Place } from '../units/evidence.ts';
import { copyHabits, copyInto, pathsToCopy, runSetup } from './provision.ts';

export type CheckoutName = EventOf<'gate'>['checkout'];

export interface Visit {
  place: Place;
  tree: string;
  /** A commit of that tree, where there is one. */
  commit: string | undefined;
  unit: string | undefined;
}

const SCRATCH_CHECKOUTS = ['side', 'probe', 'fresh'] as const;

export async function discardScratchCheckouts(manager: WorktreeManager, id: string): Promise<void> {
  for (const name of SCRATCH_CHECKOUTS) await manager.discard(manager.pathFor(join(id, name)));
}

/** The checkouts that commands run in. Each has its own `copy` and `setup`. */
export class Checkouts {
  readonly journal: Journal;
  /** Gates that were red on the base. */
  excused: readonly string[] = [];
  readonly #scratch = new Map<CheckoutName, Worktree>();
  readonly #built = new Map<CheckoutName, string>();

  constructor(
    readonly manager: WorktreeManager,
    readonly workplace: Workplace,
    readonly rules: RunRules,
    readonly stepOptions: StepOptions,
  ) {
    this.journal = workplace.journal;
  }

  isBuilt(name: CheckoutName, tree: string): boolean {
    return this.#built.get(name) === tree;
  }

  markBuilt(name: CheckoutName, tree: string): void {
    this.#built.set(name, tree);
  }

  /** An agent has been at work, so nothing is known of the worktree any more. */
  forgetWorktree(): void {
    this.workplace.touched();
    this.#built.delete('work');
  }

  /** The run's worktree when it holds exactly the tree, and otherwise a checkout that is made to. */
  async enter({ place, tree, commit }: Visit): Promise<{ name: CheckoutName; worktree: Worktree }> {
    const { workplace, manager } = this;
    if (place === 'here' && workplace.owned) {
      const status = await workplace.status();
      const clean = status.head === commit && dirtyPaths(status).length === 0 && !workplace.isMerging();
      workplace.markGates(clean);
      if (clean) return { name: 'work', worktree: workplace.worktree };
    }
    const name = place === 'here' ? 'side' : place;
    const from = commit ?? (await scratchCommit(manager.repository.root, tree, 'A tree for cplat to test'));
    let worktree = this.#scratch.get(name);
    if (worktree) {
      await worktree.discardChanges(from);
      await copySubmodules(manager.repository.root, worktree.path);
    } else {
      const path = manager.pathFor(join(this.journal.history.id, name));
      await manager.discard(path);
      worktree = await manager.createAt(path, { from });
      this.#scratch.set(name, worktree);
    }
    this.#built.delete(name);
    return { name, worktree };
  }

  async leave(name: CheckoutName, worktree: Worktree, { unit }: Visit): Promise<void> {
    if (name === 'work') return this.#clearLeftovers(unit === undefined).then(() => this.workplace.markGates(false));
    if (name !== 'fresh') return;
    this.#scratch.delete(name);
    await this.manager.discard(worktree.path);
  }

  async close(): Promise<void> {
    for (const { path } of this.#scratch.values()) await this.manager.discard(path);
  }

  async worktreeNeedsSetup(tree: string): Promise<boolean> {
    const { workplace } = this;
    return (
      workplace.owned &&
      (await this.#needsSetup(workplace.worktree, tree)) &&
      dirtyPaths(await workplace.status()).length === 0
    );
  }

  /** Undefined when no command had to run. */
  async setUp(worktree: Worktree, tree: string, onStart: (command: string) => void): Promise<StepResult | undefined> {
    if (!(await this.#needsSetup(worktree, tree))) return undefined;
    const { root } = this.manager.repository;
    const { copy, setupPending } = this.rules;
    const setup = setupPending ? detectSetup(worktree.path) : this.rules.setup;
    await copyInto(worktree, root, pathsToCopy(root, copy));
    if (worktree === this.workplace.worktree) await copyHabits(worktree, root);
    if (setup !== undefined) onStart(setup);
    const result = setup === undefined ? undefined : await runSetup(worktree, setup, this.stepOptions);
    if (result?.passed !== false) replaceFile(stampPath(worktree), tree);
    return result;
  }

  async #needsSetup(worktree: Worktree, tree: string): Promise<boolean> {
    const stamped = readText(stampPath(worktree));
    if (!stamped) return true;
    if (stamped === tree || (this.rules.setup === undefined && !this.rules.setupPending)) return false;
    const changes = await this.workplace.branch.diff(stamped, tree).catch(() => undefined);
    if (!changes || changes.some(({ path }) => isManifest(path))) return true;
    replaceFile(stampPath(worktree), tree);
    return false;
  }

  /**
   * The worktree was clean, so whatever is there now came from a gate, and `git add -A` must not sweep it into the next
   * commit.
   */
  async #clearLeftovers(onBase: boolean): Promise<void> {
    const { workplace } = this;
    const { worktree } = workplace;
    const untracked = onBase ? (await workplace.status()).untracked : [];
    // The base does not commit these, and they will be back whenever the agent runs a gate itself.
    await worktree.exclude(untracked);
    if (untracked.length > 0) workplace.touched();
    if (dirtyPaths(await workplace.status()).length === 0) return;
    await worktree.keepLeftovers(this.journal.history.id);
    await worktree.discardChanges();
    this.forgetWorktree();
  }
}

/** Holds the tree that `setup` last ran for. It lies in the git dir, so it goes when the checkout goes. */
function stampPath({ gitDir }: Worktree): string {
  return join(gitDir, 'cplat-setup');
}
