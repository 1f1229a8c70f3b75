import { LEAD, splitLabel } from '../label.ts';
import type { List } from '../list.ts';
import { entryOf, type Outline, uncounted } from '../outline.ts';

const ID = String.raw`(?:T-?|t(?=\d{3}))\d{1,6}(?:[A-Za-z]{1,3}\d{0,2})?(?:[.-][A-Za-z]?\d{1,6}[a-z]?){0,4}`;
export const T_ID = new RegExp(String.raw`^${LEAD}[*_\x60[]{0,3}(${ID})(?![A-Za-z\d])`, 'u');

/** As spec-kit writes them, and nobody names anything else. */
export const isPadded = ({ id }: { id: string }): boolean => /^T-?0\d/i.test(id);

export function readSpecKit({ title, checkboxes }: Outline): List | undefined {
  const entries = checkboxes.flatMap((checkbox) => {
    const label = splitLabel(checkbox.text, T_ID);
    return label ? [entryOf(checkbox, label.id, label.title)] : [];
  });
  // One "T5 tokenizer" in a plain checklist must not hide its other boxes.
  const isList = entries.some(isPadded) || entries.length >= Math.min(3, checkboxes.length);
  if (!isList || entries.length === 0) return undefined;
  return { format: 'spec-kit', title, entries, leftOut: uncounted(checkboxes.filter(({ text }) => !T_ID.test(text))) };
}

/** Where the tasks are plain bullets, the only checkboxes are the closing checklist, which says nothing of them. */
export function hasTasksWithoutBoxes({ blocks, checkboxes }: Outline): boolean {
  const tasks = blocks.flatMap(({ text }) => splitLabel(text, T_ID) ?? []).filter(isPadded);
  return tasks.length >= 3 && !checkboxes.some(({ parent }) => parent && T_ID.test(parent.text));
}
