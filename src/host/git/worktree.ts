import { copyFileSync, existsSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { activationEnv } from '../config/manifests.ts';
import { fewFilesIn } from '../files/few-files.ts';
import { configHome, ifPresent, readText, replaceFile, stateHome } from '../files/files.ts';
import { type Command, type CommandResult, runCommand } from '../process/run.ts';
import { runStep, type StepOptions, type StepResult } from '../process/step.ts';
import type { Needs, Sandbox } from '../sandbox/sandbox.ts';
import { configEnv, failureOf, type GitOptions, git, resolveCommit, tryGit } from './run.ts';
import { scratchCommit, withScratchIndex } from './trees.ts';

export interface WorktreeStatus {
  head: string;
  /** Undefined on a detached HEAD. */
  branch: string | undefined;
  /** Tracked files that differ from HEAD, staged or not. */
  modified: string[];
  untracked: string[];
}

export function dirtyPaths({ modified, untracked }: WorktreeStatus): string[] {
  return [...modified, ...untracked];
}

/** How many space-separated fields precede the path, by kind of `git status --porcelain=v2` record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, u: 10, '?': 1 };
/** They run hooks, which may run the checkout's code. Any other command of cplat's in a sandboxed checkout runs none. */
const RUNS_HOOKS = new Set(['commit', 'merge', 'checkout', 'rebase', 'hook']);
const QUICK_CHECKOUT = configEnv({
  // The cache is kept in the worktree's own index, and spares each later `git status` a walk of every folder.
  'core.untrackedCache': 'true',
  // One writer for each core, where there are enough files to repay starting them.
  'checkout.workers': '0',
  'checkout.thresholdForParallelism': '2000',
});

/** One checkout of a repository. */
export class Worktree {
  /** @internal */
  readonly excludeFile: string;

  /** @internal Confines whatever may run the checkout's code. */
  readonly sandbox: Sandbox | undefined;
  readonly path: string;
  readonly gitDir: string;

  /** @internal */
  constructor(path: string, gitDir: string, sandbox?: Sandbox) {
    [this.path, this.gitDir, this.sandbox] = [path, gitDir, sandbox];
    this.excludeFile = join(gitDir, 'cplat-exclude');
  }

  /** What a command in this checkout needs on top of the inherited environment. */
  env(): Record<string, string> {
    return { ...activationEnv(this.path), ...this.#excludeEnv() };
  }

  /** @internal Runs one of the project's commands here, confined if the checkout is. */
  async runStep(name: string, command: Command, options: StepOptions & Needs = {}): Promise<StepResult> {
    const { env, signal, timeoutMs, ...needs } = options;
    await using confinement = await this.sandbox?.enter(this, needs);
    return await runStep(this.path, name, command, { env: { ...this.env(), ...env }, signal, timeoutMs, confinement });
  }

  /** Runs git here, and resolves to what it printed. */
  async git(args: readonly string[], options: GitOptions = {}): Promise<string> {
    const result = await this.tryGit(args, options);
    if (!result.passed) throw failureOf(args, result);
    return result.stdout.replace(/\n$/, '');
  }

  /** @internal */
  async tryGit(args: readonly string[], options: GitOptions = {}): Promise<CommandResult> {
    const [verb = ''] = args;
    await using confinement = RUNS_HOOKS.has(verb) ? await this.sandbox?.enter(this, { role: 'git' }) : undefined;
    const hookless = this.sandbox !== undefined && !confinement && verb !== 'config' && verb !== 'rev-parse';
    return await tryGit(this.path, args, { ...options, confinement, hookless, env: { ...this.env(), ...options.env } });
  }

  /** An untracked folder is listed as one entry, `folder/`, unless `untracked` is `all`. */
  async status(untracked: 'normal' | 'all' = 'normal', flags: string[] = []): Promise<WorktreeStatus> {
    const args = ['status', '--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames', `-u${untracked}`];
    const status: WorktreeStatus = { head: '', branch: undefined, modified: [], untracked: [] };
    // In a worktree of cplat's own, git may update the index, or it would read the same files again each time.
    const env = this.path.startsWith(stateHome()) ? { GIT_OPTIONAL_LOCKS: '1' } : {};
    for (const record of (await this.git([...args, ...flags], { env })).split('\0')) {
      const fields = record.split(' ');
      const [kind = '', header, value = ''] = fields;
      const skipped = FIELDS_BEFORE_PATH[kind];
      if (skipped) status[kind === '?' ? 'untracked' : 'modified'].push(fields.slice(skipped).join(' '));
      else if (header === 'branch.oid') status.head = value;
      else if (header === 'branch.head' && value !== '(detached)') status.branch = value;
    }
    return status;
  }

  /** @internal Repositories that were added as if they were files. A commit names their HEAD, but holds none of it. */
  async nestedRepositories(): Promise<string[]> {
    // Filtered outside this process: the whole list of a large repository would double its memory.
    const list = "git -c core.quotePath=false ls-files --stage | grep -a '^160000 '";
    const { stdout } = await runCommand(list, { cwd: this.path, captureStdout: true, childless: true });
    // git quotes a name that holds a control character or a quote. Such a folder cannot be found, so it is kept.
    const links = [...stdout.matchAll(/\t(.+)/g)].map(([, path = '']) => path);
    return links.filter((path) => path.startsWith('"') || this.holdsRepository(path));
  }

  /** @internal A submodule does not count: its `.git` is a file. */
  holdsRepository(path: string): boolean {
    return ifPresent(() => statSync(join(this.path, path, '.git')).isDirectory()) ?? false;
  }

  /**
   * Hides paths from git in this checkout alone, for cplat and for the commands that get `env()`.
   * `info/exclude` would hide them in the operator's checkout too.
   */
  async exclude(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    const known = readText(this.excludeFile) ?? (await this.#usersOwnExcludes());
    const patterns = paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`);
    replaceFile(this.excludeFile, `${[...new Set([...known.split('\n'), ...patterns])].join('\n')}\n`);
  }

  /** @internal Hides what a command has left. File by file where they are few, so that later work beside them shows. */
  async excludeLeftovers(untracked: string[]): Promise<void> {
    await this.exclude(untracked.flatMap((entry) => fewFilesIn(this.path, entry) ?? entry));
  }

  /** A commit, on no branch, of the checkout as it stands. What is staged is kept too, as its second parent. */
  snapshot(message: string, alsoKeep: string[] = [], ignored: string[] = []): Promise<string> {
    return withScratchIndex(async (env) => {
      const index = join(this.gitDir, 'index');
      const { atime, mtime } = statSync(index);
      copyFileSync(index, env.GIT_INDEX_FILE);
      // git trusts an entry's recorded size and time only if the index file is newer than it.
      utimesSync(env.GIT_INDEX_FILE, atime, mtime);
      const [head = '', headTree] = (await this.git(['rev-parse', 'HEAD', 'HEAD^{tree}'])).split('\n');
      const staged = (await this.tryGit(['write-tree'], { env })).stdout.trim();
      const added = await this.tryGit(['add', '--all', '--ignore-errors'], { env });
      // Exit 1 is for entries that git cannot hold, such as an empty nested repository; those are never removed.
      if (!added.passed && added.exitCode !== 1)
        throw new Error(`could not save the work in ${this.path}: ${added.output}`);
      if (ignored.length > 0)
        await this.git(['update-index', '--add', '-z', '--stdin'], { env, input: ignored.join('\0') });
      const tree = await this.git(['write-tree'], { env });
      const stagedApart = staged && staged !== tree && staged !== headTree;
      const parents = [
        head,
        ...(stagedApart ? [await scratchCommit(this.path, staged, 'Staged changes', [head])] : []),
      ];
      return scratchCommit(this.path, tree, message, [...parents, ...alsoKeep]);
    });
  }

  /** Keeps what no branch holds, uncommitted work or a detached HEAD, in a new ref under `refs/cplat/<owner>/`. */
  async save(owner: string, status: WorktreeStatus, ignored: string[] = []): Promise<string> {
    const commit =
      dirtyPaths(status).length + ignored.length > 0
        ? await this.snapshot('Uncommitted work, saved by cplat', [], ignored)
        : status.head;
    return keepCommit(this.path, owner, commit);
  }

  /** Drops uncommitted work: save it first. Ignored files and nested repositories stay. */
  async discardChanges(commit = 'HEAD'): Promise<void> {
    await this.git(['reset', '--quiet', '--hard', '--no-recurse-submodules', commit]);
    await this.git(['clean', '--quiet', '--force', '-d']);
  }

  /** @internal Writes the files of a worktree that was added empty. */
  async populate(): Promise<void> {
    await git(this.path, ['reset', '--quiet', '--hard', '--no-recurse-submodules'], { env: QUICK_CHECKOUT });
  }

  /** @internal What a gate left is no part of the work. It is kept all the same, in case a person was typing there. */
  async keepLeftovers(owner: string): Promise<void> {
    const ref = `refs/cplat/${owner}/gate-leftovers`;
    const earlier = await resolveCommit(this.path, ref);
    await this.git(['update-ref', ref, await this.snapshot('Left behind by a gate', earlier ? [earlier] : [])]);
  }

  #excludeEnv(): Record<string, string> {
    return existsSync(this.excludeFile) ? configEnv({ 'core.excludesFile': this.excludeFile }) : {};
  }

  async #usersOwnExcludes(): Promise<string> {
    const configured = (await this.tryGit(['config', '--path', 'core.excludesFile'])).stdout.trim();
    return readText(configured || join(configHome(), 'git/ignore')) ?? '';
  }
}

export function savedRefFor(owner: string, commit: string): string {
  return `refs/cplat/${owner}/saved/${commit.slice(0, 12)}`;
}

/** Returns the ref, under `refs/cplat/<owner>/saved/`, that now keeps the commit reachable. */
export async function keepCommit(cwd: string, owner: string, commit: string): Promise<string> {
  const ref = savedRefFor(owner, commit);
  await git(cwd, ['update-ref', ref, commit]);
  return ref;
}

/** @internal git leaves its locks behind when it is killed. Only for a folder that no process can be using. */
export function removeLocksUnder(dir: string): void {
  for (const entry of ifPresent(() => readdirSync(dir, { withFileTypes: true })) ?? []) {
    if (entry.isDirectory()) removeLocksUnder(join(dir, entry.name));
    else if (entry.name.endsWith('.lock')) rmSync(join(dir, entry.name), { force: true });
  }
}
