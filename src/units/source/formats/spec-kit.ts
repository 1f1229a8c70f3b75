import { splitLabel } from '../label.js';
import type { List } from '../list.js';
import { entryOf, type Outline } from '../outline.js';

const T_ID =
  /^(?:\[\w{1,8}\] ){0,3}[*_`[]{0,3}(T-?\d{1,6}[A-Za-z]{0,3}(?:[.-][A-Za-z]?\d{1,6}[a-z]?){0,4})(?![A-Za-z\d])/;

export function readSpecKit({ title, checkboxes }: Outline): List | undefined {
  const entries = checkboxes.flatMap((checkbox) => {
    const label = splitLabel(checkbox.text, T_ID);
    return label ? [entryOf(checkbox, label.id, label.title)] : [];
  });
  // One "T5 tokenizer" in a plain checklist must not hide its other boxes.
  const isList = entries.some(({ id }) => /^T-?0\d/.test(id)) || entries.length >= Math.min(3, checkboxes.length);
  return isList && entries.length > 0 ? { format: 'spec-kit', title, entries } : undefined;
}
