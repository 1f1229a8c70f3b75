import { idFromTitle, numbered } from '../label.ts';
import type { List } from '../list.ts';
import { entryOf, type Outline } from '../outline.ts';
import { stepsWithoutBoxes } from '../prose.ts';

/** Every checkbox, nested ones too. OpenSpec counts its tasks the same way. */
export function readChecklist(outline: Outline, format: 'checklist' | 'openspec'): List | undefined {
  const { title, checkboxes } = outline;
  if (checkboxes.length === 0) return undefined;
  const boxes = checkboxes.map((checkbox) => {
    const label = numbered(checkbox.text) ?? { id: idFromTitle(checkbox.text), title: checkbox.text };
    return { ...entryOf(checkbox, label.id, label.title), line: checkbox.line };
  });
  const steps = format === 'checklist' ? stepsWithoutBoxes(outline) : [];
  return { format, title, entries: [...boxes, ...steps].sort((a, b) => a.line - b.line) };
}

export function looksLikeOpenSpec({ blocks, checkboxes }: Outline): boolean {
  const hasGroups = blocks.some((block) => block.kind === 'heading' && /^\d+\.? /.test(block.text));
  return hasGroups && checkboxes.some(({ text }) => numbered(text)?.id.includes('.'));
}
