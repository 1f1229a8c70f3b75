import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../errors.ts';
import { readText } from '../files/files.ts';

/** Names that a filter's command may hold, and that git already shares or keeps apart as it should. */
const GITS_OWN = /^(config|objects|refs|hooks|info|logs|index|modules|worktrees|lfs|annex|cplat|[A-Z_]+)$/;

/** A filter such as git-crypt keeps its key in the git dir, and looks for it in each worktree's own. */
export function copyFilterState(commonDir: string, gitDir: string): void {
  const sections = readText(join(commonDir, 'config'))?.match(/^\s*\[filter .*(\n(?!\s*\[).*)*/gim);
  if (!sections) return;
  const named = new Set(sections.join(' ').split(/[^\w.-]+/));
  for (const name of readdirSync(commonDir).filter((name) => named.has(name) && !GITS_OWN.test(name)))
    cpSync(join(commonDir, name), join(gitDir, name), { recursive: true });
}

/** The failure of a checkout in our words, if a filter caused it. */
export function blameFilter(error: unknown): unknown {
  const [, path, filter] = /fatal: (.*): smudge filter (\S+) failed/.exec(String(error)) ?? [];
  if (!filter) return error;
  return new Refusal(
    `The git filter ${filter} cannot write ${path} in a new worktree, and cplat works in one.\n${(error as Error).message}\nInstall or unlock it. If it reads a file in the git dir, have it ask for that folder with: git rev-parse --git-common-dir`,
  );
}
