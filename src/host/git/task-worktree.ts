import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../files/files.ts';
import { oneLine } from '../text/text.ts';
import { gitDirsAt } from './dirs.ts';
import { resolveCommit } from './run.ts';
import { diffTrees, scratchCommit } from './trees.ts';
import { dirtyPaths, keepCommit, removeLocksUnder, Worktree } from './worktree.ts';

export interface TaskPlace {
  /** Made from `name`, and never the same twice. */
  id: string;
  name: string;
  path: string;
  branch: string;
  /** The commit that it started at. */
  origin: string;
}

export interface CommittedWork {
  commit: string;
  /** The files that differ from where the task started. */
  changed: string[];
}

/** A disposable worktree for one task, on a branch of its own. */
export class TaskWorktree extends Worktree implements TaskPlace {
  readonly id: string;
  readonly name: string;
  readonly branch: string;
  readonly origin: string;

  /** @internal */
  constructor(place: TaskPlace, { gitDir, sandbox }: Worktree) {
    super(place.path, gitDir, sandbox);
    this.id = place.id;
    this.name = place.name;
    this.branch = place.branch;
    this.origin = place.origin;
  }

  /** @internal Without its `.git` file, git would take the folder for part of whatever repository lies above it. */
  requireWhole(): void {
    if (gitDirsAt(this.path)?.gitDir !== this.gitDir) throw new Error(`${this.path} is no longer a git worktree`);
  }

  /** Makes the branch hold exactly what the worktree does, ignored files aside. Runs no hooks. */
  async commitAll(): Promise<CommittedWork> {
    this.requireWhole();
    removeLocksUnder(this.gitDir);
    await this.git(['add', '--all']);
    const [tree, heads] = await Promise.all([
      this.git(['write-tree']),
      this.git(['rev-parse', 'HEAD', 'HEAD^{tree}', '--symbolic-full-name', 'HEAD']),
    ]);
    const [head = '', headTree, current] = heads.split('\n');
    const ref = `refs/heads/${this.branch}`;
    if (current !== ref) {
      const abandoned = await resolveCommit(this.path, ref);
      if (abandoned && abandoned !== this.origin) await keepCommit(this.path, this.id, abandoned);
    }
    const merging = readText(join(this.gitDir, 'MERGE_HEAD'))?.match(/\w+/g) ?? [];
    const commit = tree === headTree && merging.length === 0 ? head : await this.#commit(tree, [head, ...merging]);
    const [changes] = await Promise.all([
      diffTrees(this.path, this.origin, commit),
      (commit !== head || current !== ref) && this.git(['update-ref', ref, commit]),
    ]);
    if (current !== ref) await this.git(['symbolic-ref', 'HEAD', ref]);
    if (merging.length > 0) await this.git(['merge', '--quit']);
    const changed = changes.map(({ path }) => path);
    await this.#requireNothingLeftOut(changed);
    return { commit, changed };
  }

  /** @internal Puts the worktree back at `commit` after the project's own commands have run. */
  async clearLeftovers(commit: string): Promise<void> {
    this.requireWhole();
    const status = await this.status();
    if (status.head === commit && dirtyPaths(status).length === 0) return;
    await this.keepLeftovers(this.id);
    removeLocksUnder(this.gitDir);
    await this.discardChanges(commit);
  }

  /** As the operator, since it may be merged; as cplat where git knows nobody. */
  async #commit(tree: string, parents: string[]): Promise<string> {
    const subject = oneLine(this.name, 72) || this.id;
    const made = await this.tryGit(['commit-tree', '-m', subject, ...parents.flatMap((id) => ['-p', id]), tree]);
    return made.passed ? made.stdout.trim() : scratchCommit(this.path, tree, subject, parents);
  }

  /** Gates would see these files, and a merge would not bring them. */
  async #requireNothingLeftOut(changed: string[]): Promise<void> {
    const inSubmodules = existsSync(join(this.path, '.gitmodules')) ? (await this.status()).modified : [];
    const apart = changed.find((path) => this.holdsRepository(path)) ?? inSubmodules[0];
    if (apart)
      throw new Error(`${apart} is a repository of its own, so the work in it cannot be committed to ${this.branch}`);
  }
}
