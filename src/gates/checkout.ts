import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeOrRemove } from '../host/files/files.ts';
import { dirtyPaths, type Worktree, type WorktreeStatus } from '../host/git/worktree.ts';

/** A worktree that commands run in, with what is known of it. */
export class Checkout {
  /** The tree whose build output it holds. */
  built: string | undefined;
  #status: Promise<WorktreeStatus> | undefined;

  constructor(
    readonly name: string,
    readonly worktree: Worktree,
    /** cplat made it. One that is the operator's is never reset or removed, and no gate runs in it. */
    readonly owned = true,
  ) {}

  /** Remembered until `touched`: on a large repository this is the costliest question that a unit asks. */
  status(): Promise<WorktreeStatus> {
    this.#status ??= this.worktree.status();
    return this.#status;
  }

  async dirtyPaths(): Promise<string[]> {
    return dirtyPaths(await this.status());
  }

  /** For when cplat has just made it so, and need not ask. */
  knownClean(head: string, branch: string | undefined): void {
    this.#status = Promise.resolve({ head, branch, modified: [], untracked: [] });
  }

  /** Its status may have changed. */
  touched(): void {
    this.#status = undefined;
  }

  /** Anything may have changed, the build's output too. */
  forget(): void {
    this.#status = this.built = undefined;
  }

  isMerging(): boolean {
    return existsSync(join(this.worktree.gitDir, 'MERGE_HEAD'));
  }

  /** Gates run here only when it is clean. The mark tells the next supervisor that what it finds is not the agent's. */
  get gatesRunning(): boolean {
    return existsSync(join(this.worktree.gitDir, 'cplat-gates'));
  }

  set gatesRunning(running: boolean) {
    writeOrRemove(join(this.worktree.gitDir, 'cplat-gates'), running ? '' : undefined);
  }
}
