import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent } from '../../host/files.js';
import type { Repository } from '../../host/git/repository.js';
import type { Worktree } from '../../host/git/worktree.js';
import { unitsFilePath } from '../../units/units-file.js';

/** While a command runs, claude's sandbox mounts a device over each of these, and `git add -A` would fail on them. */
const PLACEHOLDERS = [
  ...['.bash_profile', '.bashrc', '.claude', '.gitconfig', '.gitmodules', '.idea', '.mcp.json', '.profile'],
  ...['.ripgreprc', '.vscode', '.zprofile', '.zshrc'],
];

const WRITABLE = 0o222;

export function sandboxSettings(protectedPaths: string[]): object {
  return {
    enabled: true,
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
    filesystem: { denyWrite: protectedPaths },
  };
}

/** Readies a worktree for a sandboxed session, and returns the paths to protect from it. */
export async function prepareSandbox(
  repository: Repository,
  worktree: Worktree,
  base: string | undefined,
): Promise<string[]> {
  const { commonDir, gitDir, stateDir } = repository;
  await worktree.exclude(PLACEHOLDERS);
  const ownRefs = join(commonDir, 'refs/cplat');
  const baseRef = join(commonDir, 'refs/heads', base ?? '');
  if (!existsSync(join(commonDir, 'reftable'))) {
    mkdirSync(ownRefs, { recursive: true });
    // A packed ref has no file of its own to protect, and a new file would override it.
    if (base && !existsSync(baseRef)) {
      mkdirSync(dirname(baseRef), { recursive: true });
      writeFileSync(baseRef, `${await worktree.git(['rev-parse', `refs/heads/${base}`])}\n`, { flag: 'wx' });
    }
  }
  const operators = [commonDir, gitDir].filter((dir) => dir !== worktree.gitDir);
  const paths = [
    ...[stateDir, ownRefs, unitsFilePath(worktree.gitDir), join(commonDir, 'packed-refs')],
    ...(base ? [baseRef] : []),
    ...operators.flatMap((dir) => [join(dir, 'HEAD'), join(dir, 'index')]),
  ];
  // A protected path that is absent would show up as an empty file.
  return [...new Set(paths)].filter((path) => existsSync(path));
}

/**
 * A sandbox that was killed leaves its mount points behind, as empty files that nobody may write. One of them blocks
 * `git config`, and one hides a base that the operator's git packed during the session.
 */
export function clearSandboxRemains({ commonDir }: Repository, worktree: Worktree, base: string | undefined): void {
  const settings = ifPresent(() => readdirSync(join(worktree.path, '.claude'))) ?? [];
  const inWorktree = [...settings.map((name) => `.claude/${name}`), ...PLACEHOLDERS];
  const inGitDir = ['config.lock', ...(base ? [`refs/heads/${base}`] : [])];
  for (const path of [
    ...inWorktree.map((name) => join(worktree.path, name)),
    ...inGitDir.map((name) => join(commonDir, name)),
  ]) {
    const stats = ifPresent(() => lstatSync(path));
    if (stats?.isFile() && stats.size === 0 && (stats.mode & WRITABLE) === 0) rmSync(path);
  }
}
