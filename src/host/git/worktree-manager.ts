import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, realpathSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../errors.ts';
import { ifPresent, listFolder, makePrivateDir, readText, stateHome } from '../files/files.ts';
import { folderNameFor } from '../files/paths.ts';
import { lock } from '../process/lock.ts';
import type { Owner } from '../sandbox/private-git.ts';
import { recoverSandboxes, type Sandbox } from '../sandbox/sandbox.ts';
import { oneLine, slugify } from '../text/text.ts';
import { gitDirsAt } from './dirs.ts';
import { blameFilter, copyFilterState } from './filters.ts';
import { ignoredWork } from './ignored.ts';
import { openRepository, type Repository } from './repository.ts';
import { configEnv, git, resolveCommit } from './run.ts';
import { copySubmodules, keepSubmoduleCommits } from './submodules.ts';
import { type TaskPlace, TaskWorktree } from './task-worktree.ts';
import { Trash } from './trash.ts';
import { dirtyPaths, keepCommit, Worktree } from './worktree.ts';

/** @internal */
interface CreateOptions {
  /** Where it starts; HEAD by default. */
  from?: string;
  /** Made at `from`, unless `from` is this same branch. Without it the worktree is detached. */
  branch?: string;
}

export type Removal =
  /** `savedRef` holds the work that no branch does, if there is any, with the `ignored` files that may be work. */
  | { removed: true; savedRef: string | undefined; ignored?: string[] }
  /** It holds a nested repository or submodule with work that no ref here can keep. */
  | { removed: false; savedRef: string | undefined; holds: string };

/** Makes and removes a repository's worktrees. They lie under the user's state folder, outside the repository. */
export class WorktreeManager {
  readonly repository: Repository;
  /** @internal */
  readonly trash: Trash;
  /** @internal Whoever sets this closes the trash. A large checkout takes longer to delete than to make. */
  deletesInBackground = false;
  #sandbox: Sandbox | undefined;
  readonly #home: string;

  constructor(repoRoot: string) {
    this.repository = openRepository(repoRoot);
    this.#home = join(stateHome(), folderNameFor(this.repository.commonDir));
    this.trash = new Trash(this.#home);
  }

  /** @internal For the worktrees that are made or opened from now on. */
  confine(sandbox: Sandbox | undefined, owner: Owner): void {
    this.#sandbox = sandbox;
    if (sandbox) sandbox.owner = owner;
  }

  /** @internal */
  get isConfined(): boolean {
    return this.#sandbox !== undefined;
  }

  /** A new worktree on a new branch. Any text will do as `name`, and the same one any number of times. */
  async create(name: string, { from }: { from?: string } = {}): Promise<TaskWorktree> {
    return this.createTask(await this.placeFor(name, from));
  }

  /** @internal Creates nothing, so that a caller can record the place first. */
  async placeFor(name: string, from = 'HEAD'): Promise<TaskPlace> {
    const { root } = this.repository;
    const origin = await resolveCommit(root, from);
    if (!origin) {
      throw new Refusal(
        from === 'HEAD'
          ? `${root} has no commit to start from.\nType: git add -A && git commit -m "Start"`
          : `There is no branch or commit called "${oneLine(from)}".\nList the branches: git branch`,
      );
    }
    const id = `${slugify(name, 40) || 'task'}-${randomBytes(4).toString('hex')}`;
    return { id, name, path: this.pathFor(id), branch: `cplat-run/${id}`, origin };
  }

  /** @internal */
  async createTask(place: TaskPlace): Promise<TaskWorktree> {
    const { path, branch, origin } = place;
    try {
      return new TaskWorktree(place, await this.createAt(path, { from: origin, branch }));
    } catch (error) {
      await this.discard(path);
      await this.#deleteBranch(branch);
      throw error;
    }
  }

  /** @internal */
  pathFor(name: string): string {
    return join(this.#home, name);
  }

  /** The whole checkout of this repository at `path`; undefined if there is none, or a crash left it half made. */
  open(path: string): Worktree | undefined {
    const dirs = gitDirsAt(path);
    const whole = dirs?.commonDir === this.repository.commonDir && existsSync(join(dirs.gitDir, 'index'));
    return whole ? new Worktree(path, dirs.gitDir, this.#sandbox) : undefined;
  }

  /** @internal `path` comes from `pathFor`. Whatever a crash left there is moved aside, not deleted. */
  async createAt(path: string, { from = 'HEAD', branch }: CreateOptions = {}): Promise<Worktree> {
    const { root, stateDir } = this.repository;
    const head = branch === undefined ? ['--detach'] : branch === from ? [] : ['--no-track', '-b', branch];
    makePrivateDir(dirname(path));
    // git reads every other worktree's files while it adds one, and fails on one that is half written.
    {
      using _ = await lock(stateDir, 'worktrees');
      this.#unregister(path);
      if (listFolder(path).some((name) => name !== '.git')) renameSync(path, `${path}.${Date.now()}`);
      rmSync(path, { recursive: true, force: true });
      // It would inherit a sparse checkout's patterns, outside which `git add` refuses files and gates see none.
      const env = configEnv({ 'core.sparseCheckout': 'false' });
      await git(root, ['worktree', 'add', '--quiet', '--no-checkout', ...head, '--', path, from], { env });
    }
    const worktree = new Worktree(path, gitDirsAt(path)?.gitDir ?? '', this.#sandbox);
    copyFilterState(this.repository.commonDir, worktree.gitDir);
    await worktree.populate().catch((error: unknown) => Promise.reject(blameFilter(error)));
    await copySubmodules(root, path);
    return worktree;
  }

  /** Saves what no branch holds under `refs/cplat/<owner>/`, then removes the worktree. Its branch stays. */
  async remove(worktree: Worktree, owner = basename(worktree.path)): Promise<Removal> {
    await recoverSandboxes(this.repository);
    // `ignore = dirty` in .gitmodules would hide edits that are about to be deleted.
    const everything = worktree.status('all', ['--ignore-submodules=none']);
    const [status, nested, ignored] = await Promise.all([
      everything,
      worktree.nestedRepositories(),
      ignoredWork(worktree),
    ]);
    const dirty = dirtyPaths(status);
    const savedRef =
      dirty.length + ignored.length > 0 || !status.branch ? await worktree.save(owner, status, ignored) : undefined;
    const holds = nested[0] ?? dirty.find((path) => existsSync(join(worktree.path, path, '.git')));
    if (holds) return { removed: false, savedRef, holds };
    await keepSubmoduleCommits(worktree.path, this.repository.root, owner);
    await this.discard(worktree.path);
    return { removed: true, savedRef, ...(ignored.length > 0 && { ignored }) };
  }

  /** Saves all of the task's work, committed or not, under `refs/cplat/<id>/`, then removes its worktree and branch. */
  async wipe(worktree: TaskWorktree): Promise<Removal> {
    const { root } = this.repository;
    const { id, path, branch, origin } = worktree;
    if (existsSync(path)) worktree.requireWhole();
    await recoverSandboxes(this.repository);
    const tip = await resolveCommit(root, `refs/heads/${branch}`);
    const head = existsSync(path) ? await resolveCommit(path, 'HEAD') : undefined;
    // They differ when the agent has left its branch.
    const committed = new Set([tip, head]);
    let savedRef: string | undefined;
    for (const commit of committed) if (commit && commit !== origin) savedRef = await keepCommit(root, id, commit);
    const removal: Removal = existsSync(path)
      ? await this.remove(worktree, id)
      : await this.discard(path).then(() => ({ removed: true, savedRef }));
    if (removal.removed) await this.#deleteBranch(branch);
    return { ...removal, savedRef: removal.savedRef ?? savedRef };
  }

  /** @internal Removes a worktree in which nobody has worked, saving nothing. */
  async discard(path: string): Promise<void> {
    const deletion = this.trash.add(path);
    if (!this.deletesInBackground) await deletion;
    using _ = await lock(this.repository.stateDir, 'worktrees');
    this.#unregister(path);
    const parent = dirname(path);
    if (parent !== this.#home && ifPresent(() => readdirSync(parent))?.length === 0) rmdirSync(parent);
  }

  /** `git branch -D` would read the other worktrees' files, and rewrite the shared config. */
  async #deleteBranch(branch: string): Promise<void> {
    const { root, stateDir } = this.repository;
    // Each deletion takes git's one lock on packed-refs, which gives up after a second.
    using _ = await lock(stateDir, 'worktrees');
    await git(root, ['update-ref', '-d', `refs/heads/${branch}`]);
  }

  /** Unlike `git worktree prune`, this leaves the operator's own worktrees alone, such as one on an unmounted disk. */
  #unregister(path: string): void {
    const registry = join(this.repository.commonDir, 'worktrees');
    const dotGit = join(ifPresent(() => realpathSync(dirname(path))) ?? dirname(path), basename(path), '.git');
    for (const name of listFolder(registry)) {
      const entry = join(registry, name);
      if (readText(join(entry, 'gitdir'))?.trim() !== dotGit) continue;
      // Moved out first: half deleted, it could no longer be told from one of the operator's.
      const trash = join(this.repository.stateDir, 'worktree.trash');
      rmSync(trash, { recursive: true, force: true });
      renameSync(entry, trash);
      rmSync(trash, { recursive: true });
    }
  }
}
