import { join } from 'node:path';
import { listFolder } from '../host/files/files.ts';
import { ignoredEntries, noteGenerated } from '../host/git/ignored.ts';
import { copySubmodules, keepSubmoduleCommits } from '../host/git/submodules.ts';
import { scratchCommit } from '../host/git/trees.ts';
import type { WorktreeManager } from '../host/git/worktree-manager.ts';
import { Checkout } from './checkout.ts';

/**
 * Which checkout commands run in. `here` is the sessions' worktree when it holds exactly the tree, and a stand-in when
 * it does not. `fresh` is made anew, and `used` is the last such checkout, as it was left. Any other word names a
 * scratch checkout that is kept and reused.
 */
export type Place = 'here' | 'fresh' | 'used' | (string & {});

export interface TreeAt {
  place: Place;
  tree: string;
  /** A commit of that tree, where there is one. */
  commit?: string;
}

/** The name of the sessions' worktree, and of its folder. */
export const WORK = 'work';
const STAND_IN = 'side';

export function checkoutsFor(place: Place): string[] {
  return place === 'here' ? [WORK, STAND_IN] : [place];
}

/** Those that a killed cplat left. */
export async function discardScratchCheckouts(manager: WorktreeManager, owner: string): Promise<void> {
  for (const name of listFolder(manager.pathFor(owner)))
    if (!name.startsWith(WORK)) await manager.discard(manager.pathFor(join(owner, name)));
}

/** Puts trees into checkouts. The scratch ones lie in the owner's folder, and go when this is disposed. */
export class Checkouts implements AsyncDisposable {
  readonly #scratch = new Map<string, Checkout>();

  constructor(
    readonly manager: WorktreeManager,
    readonly owner: string,
    /** The worktree in which sessions work, if there is one. */
    readonly work?: Checkout,
  ) {}

  async enter({ place, tree, commit }: TreeAt): Promise<Checkout> {
    const { work, manager } = this;
    if (place === 'here' && work?.owned) {
      const clean =
        (await work.status()).head === commit && (await work.dirtyPaths()).length === 0 && !work.isMerging();
      work.gatesRunning = clean;
      if (clean) return work;
    }
    const name = place === 'here' ? STAND_IN : place === 'used' ? 'fresh' : place;
    // Scratch checkouts take their submodules from the operator's copies, which lack what a session committed.
    if (work) await keepSubmoduleCommits(work.worktree.path, manager.repository.root, this.owner);
    const from = commit ?? (await scratchCommit(manager.repository.root, tree, 'A tree for cplat to test'));
    const reused = place === 'fresh' ? undefined : this.#scratch.get(name);
    if (reused) {
      await reused.worktree.discardChanges(from);
      await copySubmodules(manager.repository.root, reused.worktree.path);
      reused.forget();
      return reused;
    }
    const path = manager.pathFor(join(this.owner, name));
    await manager.discard(path);
    const made = new Checkout(name, await manager.createAt(path, { from }));
    this.#scratch.set(name, made);
    return made;
  }

  /** `onBase`: the commands ran on the base, before any session. */
  async leave(checkout: Checkout, onBase: boolean): Promise<void> {
    if (checkout !== this.work) return;
    await this.#clearLeftovers(checkout, onBase);
    checkout.gatesRunning = false;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const { worktree } of this.#scratch.values()) await this.manager.discard(worktree.path);
  }

  /** The worktree was clean, so whatever is there now came from a gate, and must not be swept into the next commit. */
  async #clearLeftovers(work: Checkout, onBase: boolean): Promise<void> {
    const { worktree } = work;
    const untracked = onBase ? (await work.status()).untracked : [];
    // The base does not commit these, and they will be back whenever the agent runs a gate itself.
    await worktree.excludeLeftovers(untracked);
    if (onBase) noteGenerated(worktree, await ignoredEntries(worktree));
    if (untracked.length > 0) work.touched();
    if ((await work.dirtyPaths()).length === 0) return;
    await worktree.keepLeftovers(this.owner);
    await worktree.discardChanges();
    work.forget();
  }
}
