import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { Config } from '../host/config/config.ts';
import { ifPresent, parseJson, readText } from '../host/files/files.ts';
import type { Repository } from '../host/git/repository.ts';
import type { Worktree } from '../host/git/worktree.ts';

/** While a command runs, claude's sandbox mounts a device over each of these, and `git add -A` would fail on them. */
const PLACEHOLDERS = [
  ...['.bash_profile', '.bashrc', '.claude', '.gitconfig', '.gitmodules', '.idea', '.mcp.json', '.profile'],
  ...['.ripgreprc', '.vscode', '.zprofile', '.zshrc'],
];

const WRITABLE = 0o222;

const sandboxSwitch = z.object({ sandbox: z.object({ enabled: z.boolean() }) });

/** By cplat.yaml, or by claude's own settings, of which the first to speak decides. */
export function isSandboxed({ agent }: Config, { root }: Repository, worktree: Worktree): boolean {
  if (agent.sandbox || agent.command !== undefined) return agent.sandbox;
  const managed = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
  const switches = [
    join(managed, 'managed-settings.json'),
    join(root, '.claude/settings.local.json'),
    join(worktree.path, '.claude/settings.json'),
    join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'settings.json'),
  ].flatMap((path) => (existsSync(path) && sandboxSwitch.safeParse(parseJson(readText(path))).data) || []);
  return switches[0]?.sandbox.enabled ?? false;
}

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
    ...[stateDir, ownRefs, join(worktree.gitDir, 'cplat-units.json'), join(commonDir, 'packed-refs')],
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
