import { relative } from 'node:path';
import { isWithin } from '../files/paths.ts';

/** What else confined code may have: absolute paths, and the names of variables. */
export interface Grants {
  read?: string[];
  write?: string[];
  env?: string[];
}

export type Access = 'none' | 'read' | 'write';

/** What confined code may do with a path and all below it, unless a deeper rule says otherwise. */
export interface Rule {
  path: string;
  access: Access;
  /** What appears at `path`, where that is not the path's own content. Only bubblewrap can do this. */
  from?: string;
}

/** A sandbox, in terms that each system's own can be made from. */
export interface Boundary {
  /** Outermost first. Whatever they do not name is read-only. */
  rules: Rule[];
  privateNetwork: boolean;
}

/** Outermost first. Of two rules for one path, the later stays. */
export function inOrder(rules: Rule[]): Rule[] {
  return [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort((a, b) => a.path.length - b.path.length);
}

/** What confined code finds at an absolute path without links: where that really is, and what it may do there. */
export function lookUp(rules: Rule[], path: string): { path: string; access: Access } {
  const rule = rules.findLast((each) => isWithin(path, each.path));
  const below = rule && relative(rule.path, path);
  return { path: rule?.from ? [rule.from, below].filter(Boolean).join('/') : path, access: rule?.access ?? 'read' };
}
