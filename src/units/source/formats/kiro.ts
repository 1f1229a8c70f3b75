import { type Labelled, looselyNumbered, numbered } from '../label.ts';
import type { Entry, List } from '../list.ts';
import { type Checkbox, entryOf, isBelowCheckbox, type Outline, uncounted } from '../outline.ts';

const OPTIONAL = /^\\?\* /;

function ancestorsOf(id: string): string[] {
  return [...id.matchAll(/\./g)].map((dot) => id.slice(0, dot.index));
}

/** `3 Print` is a task where 3 comes next. `30 users can log in` is not. */
function nextInLine(checkbox: Checkbox, seen: Map<string, Entry>): Labelled | undefined {
  const label = looselyNumbered(checkbox.text);
  if (!label || label.id.includes('.')) return label;
  const number = Number.parseInt(label.id, 10);
  const isNext = !seen.has(label.id) && (seen.size === 0 || seen.has(`${number - 1}`));
  return isNext && !isBelowCheckbox(checkbox) ? label : undefined;
}

/** The numbered checkboxes that have no child. Children may be flush left, so only the numbers give the tree. */
export function readKiro({ title, checkboxes }: Outline): List | undefined {
  if (!checkboxes.some(({ text }) => numbered(text))) return undefined;
  const leaves = new Set<Entry>();
  // Numbers may start again in each phase, so a child belongs to the latest task with its parent's number.
  const latest = new Map<string, Entry>();
  const others: Checkbox[] = [];
  for (const checkbox of checkboxes) {
    const label = numbered(checkbox.text) ?? nextInLine(checkbox, latest);
    if (!label) {
      others.push(checkbox);
      continue;
    }
    const entry = entryOf(checkbox, label.id, label.title + (OPTIONAL.test(checkbox.text) ? ' (optional)' : ''));
    for (const parent of ancestorsOf(label.id).flatMap((id) => latest.get(id) ?? [])) leaves.delete(parent);
    latest.set(label.id, entry);
    leaves.add(entry);
  }
  return { format: 'kiro', title, entries: [...leaves], leftOut: uncounted(others) };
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
