import { idFromTitle, numbered } from '../label.ts';
import type { List } from '../list.ts';
import { entryOf, type Outline } from '../outline.ts';

/** Every checkbox, nested ones too. OpenSpec counts its tasks the same way. */
export function readChecklist({ title, checkboxes }: Outline, format: 'checklist' | 'openspec'): List | undefined {
  const entries = checkboxes.map((checkbox) => {
    const label = numbered(checkbox.text) ?? { id: idFromTitle(checkbox.text), title: checkbox.text };
    return entryOf(checkbox, label.id, label.title);
  });
  return entries.length > 0 ? { format, title, entries } : undefined;
}

export function looksLikeOpenSpec({ blocks, checkboxes }: Outline): boolean {
  const hasGroups = blocks.some((block) => block.kind === 'heading' && /^\d+\.? /.test(block.text));
  return hasGroups && checkboxes.some(({ text }) => numbered(text)?.id.includes('.'));
}
