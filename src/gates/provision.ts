import { cpSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { execaSync } from 'execa';
import picomatch from 'picomatch';
import { ifPresent, readText } from '../host/files/files.ts';
import { tryGit } from '../host/git/run.ts';
import type { Worktree } from '../host/git/worktree.ts';
import { REPOSITORY_VARIABLES } from '../host/process/job.ts';
import type { Secrets } from '../host/text/secrets.ts';

/** Settings files are small; anything larger is data. */
const LARGEST_SECRETS_FILE = 256 * 1024;

/** The paths under `root` that the `copy` setting and `.worktreeinclude` name. One that does not exist is left out. */
export function pathsToCopy(root: string, patterns: string[]): string[] {
  return [...new Set([...matching(root, patterns), ...worktreeIncludes(root)])];
}

/** As claude reads that file: patterns as in .gitignore, of which only the files that git ignores count. */
function worktreeIncludes(root: string): string[] {
  if (!existsSync(join(root, '.worktreeinclude'))) return [];
  const git = (args: string[], input?: string): string =>
    execaSync('git', args, { cwd: root, env: REPOSITORY_VARIABLES, input, reject: false }).stdout;
  const listed = [
    '--others',
    '--ignored',
    '--exclude-from=.worktreeinclude',
    '--',
    ':(exclude,glob)**/node_modules/**',
  ];
  const ignored = git(['check-ignore', '-z', '--stdin'], git(['ls-files', '-z', ...listed]));
  return ignored.split('\0').filter((path) => path && existsSync(join(root, path)));
}

function matching(root: string, patterns: string[]): string[] {
  return patterns.flatMap((pattern) => {
    const { base, glob, isGlob } = picomatch.scan(posix.normalize(pattern));
    if (!isGlob) return existsSync(join(root, pattern)) ? [posix.normalize(pattern).replace(/\/$/, '')] : [];
    const matches = picomatch(glob, { dot: true, ignore: ['**/node_modules/**', '.git/**'] });
    const recursive = glob.includes('/') || glob.includes('**');
    const found = ifPresent(() => readdirSync(join(root, base), { recursive, encoding: 'utf8' })) ?? [];
    return found.filter((path) => matches(path)).map((path) => posix.join(base, path));
  });
}

export function learnSecrets(secrets: Secrets, root: string, paths: string[]): void {
  for (const path of paths) {
    const stats = ifPresent(() => statSync(join(root, path)));
    if (stats?.isDirectory()) learnSecrets(secrets, join(root, path), readdirSync(join(root, path)));
    else if (stats?.isFile() && stats.size < LARGEST_SECRETS_FILE) secrets.addFile(readText(join(root, path)) ?? '');
  }
}

/** Copies files into a checkout, and hides them from git there, so that `git add -A` cannot commit a secret. */
export async function copyInto(worktree: Worktree, root: string, paths: string[]): Promise<void> {
  if (worktree.path === root) return;
  await worktree.exclude(paths);
  for (const path of paths) {
    cpSync(join(root, path), join(worktree.path, path), { recursive: true, force: false, dereference: true });
  }
}

/** claude finds `.claude/settings.local.json` in the operator's checkout by itself. */
const CLAUDE_FILES = [
  ...['CLAUDE.md', 'CLAUDE.local.md'],
  ...['CLAUDE.md', 'rules', 'skills', 'hooks', 'settings.json'].map((name) => `.claude/${name}`),
];

/**
 * For a checkout in which sessions work. The operator's instructions for claude and their git hooks (husky's `.husky/_`)
 * are often not committed, and are looked for in the current checkout alone.
 */
export async function copyInstructionsAndHooks(worktree: Worktree, root: string): Promise<void> {
  const hooks = posix.normalize((await tryGit(root, ['config', '--path', 'core.hooksPath'])).stdout.trim());
  const present = (path: string): boolean => existsSync(join(root, path));
  const places = [...CLAUDE_FILES, ...(/^(\/|\.\.?(\/|$))/.test(hooks) ? [] : [hooks])].filter(present);
  if (places.length === 0) return;
  const { stdout } = await tryGit(root, ['ls-files', '-z', '--others', '--', ...places]);
  await copyInto(worktree, root, stdout.split('\0').filter(Boolean).filter(present));
}
