import { type CommandResult, type RunOptions, runCommand } from '../process/run.ts';

export type GitOptions = Pick<RunOptions, 'env' | 'input' | 'signal' | 'timeoutMs' | 'confinement'> & {
  hookless?: boolean;
};

/** The commands that can run the repository's hooks or reach a remote, and so start other programs. */
const STARTS_PROGRAMS = new Set(['commit', 'merge', 'checkout', 'push', 'fetch', 'rebase', 'submodule']);

/** Settings of the operator's that would change what cplat reads, or stop it from saving work. Hooks never see these. */
const PLAIN_SETTINGS = [
  ...['color.ui=never', 'color.diff=never', 'color.grep=never'],
  ...['status.showUntrackedFiles=normal', 'diff.ignoreSubmodules=none', 'submodule.recurse=false'],
  ...['core.safecrlf=false', 'core.ignoreStat=false', 'worktree.useRelativePaths=false'],
].flatMap((setting) => ['-c', setting]);

/** git refuses to combine the first with the others. */
const PLAIN_PATHS = { GIT_LITERAL_PATHSPECS: '1', GIT_GLOB_PATHSPECS: '0', GIT_ICASE_PATHSPECS: '0' };

export class GitFailure extends Error {
  override readonly name = 'GitFailure';
}

/** For a command whose failure is an answer. It never prompts, and reads every path as a plain path. */
export function tryGit(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<CommandResult> {
  const childless = !STARTS_PROGRAMS.has(args[0] ?? '');
  const noHooks = options.hookless ? ['-c', 'core.hooksPath=/dev/null'] : [];
  return runCommand(['git', ...(childless ? PLAIN_SETTINGS : []), ...noHooks, ...args], {
    ...options,
    cwd,
    env: {
      GIT_TERMINAL_PROMPT: '0',
      GIT_EDITOR: 'true',
      GIT_OPTIONAL_LOCKS: '0',
      // Hooks would inherit it, and their own globs would stop matching.
      ...(childless && PLAIN_PATHS),
      ...options.env,
    },
    kind: 'git',
    childless,
    // A hook prints to git's stderr.
    pipes: childless ? undefined : { stdin: false, stdout: false },
    captureStdout: true,
  });
}

export function failureOf(args: readonly string[], { output, stdout, timedOut, exitCode }: CommandResult): GitFailure {
  const ending = timedOut ? 'timed out' : exitCode === null ? 'was killed' : 'failed';
  return new GitFailure(`git ${args[0]} ${ending}: ${`${stdout.slice(-2000)}${output}`.trim()}`);
}

/** Resolves to stdout, without its last newline. */
export async function git(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  const result = await tryGit(cwd, args, options);
  if (!result.passed) throw failureOf(args, result);
  return result.stdout.replace(/\n$/, '');
}

export async function isAncestor(cwd: string, ancestor: string, descendant: string): Promise<boolean> {
  return (await tryGit(cwd, ['merge-base', '--is-ancestor', ancestor, descendant])).passed;
}

/** The newest commit that the first shares with any of the others; empty if there is none. */
export async function commonAncestor(cwd: string, ...commits: string[]): Promise<string> {
  return (await tryGit(cwd, ['merge-base', ...commits])).stdout.trim();
}

export async function signsCommits(cwd: string): Promise<boolean> {
  return (await tryGit(cwd, ['config', '--bool', 'commit.gpgSign'])).stdout.trim() === 'true';
}

/** Undefined when `name` names no commit. */
export async function resolveCommit(cwd: string, name: string): Promise<string | undefined> {
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`];
  const result = await tryGit(cwd, args);
  if (!result.passed && result.exitCode !== 1) throw failureOf(args, result);
  return result.stdout.trim() || undefined;
}

/** Settings for git commands that another program runs, after any that the environment already carries. */
export function configEnv(settings: Record<string, string>): Record<string, string> {
  let count = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  const env: Record<string, string> = {};
  for (const [key, value] of Object.entries(settings)) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count}`] = value;
    env.GIT_CONFIG_COUNT = `${++count}`;
  }
  return env;
}
