import { numbered } from '../label.js';
import type { List } from '../list.js';
import { entryOf, type Outline } from '../outline.js';

const OPTIONAL = /^\\?\* /;

function ancestorsOf(id: string): string[] {
  return [...id.matchAll(/\./g)].map((dot) => id.slice(0, dot.index));
}

/** The numbered checkboxes that have no child. Children may be flush left, so only the numbers give the tree. */
export function readKiro({ title, checkboxes }: Outline): List | undefined {
  const tasks = checkboxes.flatMap((checkbox) => {
    const label = numbered(checkbox.text);
    const note = OPTIONAL.test(checkbox.text) ? ' (optional)' : '';
    return label ? [entryOf(checkbox, label.id, label.title + note)] : [];
  });
  const parents = new Set(tasks.flatMap(({ id }) => ancestorsOf(id)));
  return tasks.length > 0 ? { format: 'kiro', title, entries: tasks.filter(({ id }) => !parents.has(id)) } : undefined;
}

/** Kiro's groups are checkboxes (`- [ ] 1. Group`), where OpenSpec's are headings. */
export function looksLikeKiro({ title = '', text, checkboxes }: Outline): boolean {
  const outer = checkboxes.filter(({ parent }) => !parent?.box);
  const ids = checkboxes.flatMap((checkbox) => numbered(checkbox.text)?.id ?? []);
  const groups = new Set(ids.filter((id) => !id.includes('.')));
  if (groups.size === 0 || outer.filter((checkbox) => numbered(checkbox.text)).length * 2 <= outer.length) return false;
  const hasChildren = ids.some((id) => groups.has(ancestorsOf(id)[0] ?? ''));
  return hasChildren || /^Implementation Plan/i.test(title) || /_Requirements?:/i.test(text);
}
