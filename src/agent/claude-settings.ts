import { existsSync, globSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { parseJson, readText } from '../host/files/files.ts';

const hook = z.looseObject({ command: z.string().optional(), args: z.array(z.string()).optional() });
export const settingsSchema = z.looseObject({
  sandbox: z.looseObject({ enabled: z.boolean().optional() }).optional().catch(undefined),
  env: z.record(z.string(), z.coerce.string()).optional().catch(undefined),
  hooks: z
    .record(z.string(), z.array(z.looseObject({ hooks: z.array(hook) })))
    .optional()
    .catch(undefined),
});
export type ClaudeSettings = z.infer<typeof settingsSchema>;

const PROJECT_FILES = ['.claude/settings.json', '.claude/settings.local.json'];

export function claudeHome(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
}

export const readSettings = (path: string): ClaudeSettings =>
  settingsSchema.safeParse(parseJson(readText(path))).data ?? {};

export const MANAGED_FOLDER =
  process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

/** The operator's for all projects, and their organisation's. No session can write these. */
export function personalSettings(): ClaudeSettings[] {
  return [
    readSettings(join(claudeHome(), 'settings.json')),
    readSettings(join(MANAGED_FOLDER, 'managed-settings.json')),
  ];
}

export function projectSettings(checkout: string): ClaudeSettings[] {
  return PROJECT_FILES.map((name) => readSettings(join(checkout, name)));
}

export function hooksIn(settings: ClaudeSettings[]): z.infer<typeof hook>[] {
  return settings.flatMap(({ hooks = {} }) => Object.values(hooks).flat()).flatMap(({ hooks }) => hooks);
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** As claude merges its settings: lists are joined, and otherwise the later wins. */
export function merged(earlier: unknown, later: unknown): unknown {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...earlier, ...later];
  if (!isObject(earlier) || !isObject(later)) return later ?? earlier;
  return Object.fromEntries(
    Object.keys({ ...earlier, ...later }).map((key) => [key, merged(earlier[key], later[key])]),
  );
}

/**
 * The operator's settings for the project, where claude must not read the worktree's: a session has changed those, or
 * they have a hook with `args`, which claude would start without a shell and so outside the sandbox.
 */
export function substituteSettings(root: string, worktree: string): unknown {
  const [theirs, found] = [projectSettings(root), projectSettings(worktree)];
  const changed = found.some((each, index) => Object.keys(each).length > 0 && !isDeepStrictEqual(each, theirs[index]));
  const shellless = hooksIn(theirs).filter(({ args }) => args);
  if (!changed && shellless.length === 0) return undefined;
  for (const each of shellless) {
    const words = [each.command ?? '', ...(each.args ?? [])];
    each.command = words.map((word) => `"${word.replace(/["\\`]|\$(?!\{CLAUDE_)/g, '\\$&')}"`).join(' ');
    each.args = undefined;
  }
  return theirs.reduce(merged, {});
}

const INSTRUCTIONS = ['CLAUDE.md', 'CLAUDE.local.md', '.claude/CLAUDE.md', '.claude/rules'];

/** The folders above a checkout whose instructions claude would read there, outermost first. */
export function instructedAbove(folder: string): string[] {
  const parent = dirname(folder);
  if (parent === folder) return [];
  // claude reads its own folder wherever it starts.
  const paths = INSTRUCTIONS.map((name) => join(parent, name)).filter((path) => dirname(path) !== claudeHome());
  return [...instructedAbove(parent), ...(paths.some((path) => existsSync(path)) ? [parent] : [])];
}

/** Whether there are skills to offer. One whose hooks a session wrote keeps all from being offered. */
export function offersSkills(root: string, worktree: string): boolean {
  const inProject = globSync('.claude/{skills/*/SKILL.md,commands/**/*.md}', { cwd: worktree });
  const addsHooks = (name: string): boolean => {
    const text = readText(join(worktree, name)) ?? '';
    return /^["']?hooks["']?\s*:/m.test(text) && text !== readText(join(root, name));
  };
  const all = [
    ...inProject.filter((name) => name.includes('/skills/')),
    ...globSync(['skills/*/SKILL.md', 'plugins/cache/*/*/*/skills/*/SKILL.md'], { cwd: claudeHome() }),
  ];
  return all.length > 0 && !inProject.some(addsHooks);
}
