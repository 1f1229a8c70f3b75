// claude runs outside the sandbox, and so do its file tools. They are held here to the rules that hold its shell.

import { readlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { unlessItFails } from '../host/errors.ts';
import { expandHome, isWithin } from '../host/files/paths.ts';
import { type Access, lookUp, type Rule } from '../host/sandbox/rules.ts';
import type { ClaudeEventOf } from './claude-events.ts';

type Request = ClaudeEventOf<'control_request'>['request'];
type ToolInput = Record<string, unknown>;

const FILE_TOOLS: Record<string, { field: string; needs: 'read' | 'write' | 'search' }> = {
  Read: { field: 'file_path', needs: 'read' },
  Edit: { field: 'file_path', needs: 'write' },
  Write: { field: 'file_path', needs: 'write' },
  NotebookEdit: { field: 'notebook_path', needs: 'write' },
  Glob: { field: 'path', needs: 'search' },
  Grep: { field: 'path', needs: 'search' },
};
export const FILE_TOOL_NAMES = Object.keys(FILE_TOOLS).join('|');

const MOST_LINKS = 40;
/** Outside the sandbox these show claude's own environment. */
const KERNEL_FOLDERS = ['/proc', '/dev', '/sys'];

/** Follows links as the confined shell would, also to a file that does not exist yet. */
function follow(rules: Rule[], path: string, budget = { links: MOST_LINKS }): string {
  if (path === '/') return path;
  const here = join(follow(rules, dirname(path), budget), path.slice(dirname(path).length));
  if (KERNEL_FOLDERS.some((folder) => isWithin(here, folder))) return here;
  const link = unlessItFails(() => readlinkSync(lookUp(rules, here).path));
  if (link === undefined) return here;
  return budget.links-- > 0 ? follow(rules, resolve(dirname(here), link), budget) : '/dev/null';
}

/** Unconfined, the file tools still write nowhere but in the worktree. */
export function unconfinedRules(worktree: string): Rule[] {
  return [
    { path: worktree, access: 'write' },
    { path: join(worktree, '.git'), access: 'read' },
  ];
}

/** Answers claude's questions about what a tool may do. Nobody else is there to ask. */
export class Permissions {
  /** The paths that have been let through, as claude will then name them. */
  readonly #cleared = new Set<unknown>();

  constructor(
    readonly rules: Rule[],
    readonly worktree: string,
    /** Whether a tool is one that the operator asked for. */
    readonly isOffered: (tool: string) => boolean,
    readonly confined: boolean,
  ) {}

  /** For the PreToolUse hook of a file tool. A path that the sandbox keeps elsewhere, as it does /tmp, is rewritten. */
  beforeFileTool({ input }: Request): object {
    const { tool_name: tool = '', tool_input: given = {}, cwd = this.worktree } = input ?? {};
    const { field, needs } = FILE_TOOLS[tool] ?? {};
    if (!field) return {};
    const named = resolve(cwd, expandHome(String(given[field] ?? '')));
    const inside = follow(this.rules, named);
    const { path, access } = lookUp(this.rules, inside);
    const output = (fields: object): object => ({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...fields } });
    if (!this.#allows(inside, access, needs, tool === 'Glob' ? given.pattern : '')) {
      const permissionDecisionReason = `${named} cannot be ${needs === 'write' ? 'written' : 'read'} from this session. Work in ${this.worktree}.`;
      return output({ permissionDecision: 'deny', permissionDecisionReason });
    }
    this.#cleared.add(path === inside ? given[field] : path);
    return path === inside ? {} : output({ updatedInput: { ...given, [field]: path } });
  }

  /** claude would ask a person, as it does before it edits `.npmrc`. The operator's own `ask` rules still stand. */
  ask(request: Request): object {
    const { tool_name: tool = '', input, decision_reason_type, matched_ask_rule, classifier_approvable } = request;
    const given: ToolInput = input ?? {};
    const field = FILE_TOOLS[tool]?.field;
    const byRule = decision_reason_type === 'rule' || decision_reason_type === 'hook' || matched_ask_rule !== undefined;
    const dangerous = classifier_approvable === false && !this.confined;
    return !byRule && !dangerous && (field ? this.#cleared.has(given[field]) : this.isOffered(tool))
      ? { behavior: 'allow' }
      : { behavior: 'deny', message: 'This needs approval, and nobody is here to give it. Do not try it again.' };
  }

  #allows(path: string, access: Access, needs: string | undefined, pattern: unknown): boolean {
    if (needs === 'write') return access === 'write';
    if (!this.confined) return true;
    if (access === 'none' || KERNEL_FOLDERS.some((folder) => isWithin(path, folder))) return false;
    const covers = (rule: Rule): boolean => rule.path !== path && (rule.access === 'none' || rule.from !== undefined);
    const leaves = /^[/~]|\.\./.test(String(pattern).replace(`${this.worktree}/`, ''));
    return needs === 'read' || !(leaves || this.rules.some((rule) => covers(rule) && isWithin(rule.path, path)));
  }
}
