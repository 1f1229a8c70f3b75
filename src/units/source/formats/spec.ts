import { isStruck, splitLabel } from '../label.ts';
import { type Entry, type List, unreadable } from '../list.ts';
import { isBelowCheckbox, type Outline } from '../outline.ts';

const CRITERION = /^(?:[*_`~[]|<(?:del|s|strike|b)>){0,8}(AC[-‑–]\d{1,12}(?:[.-]\d{1,12}){0,8}(?:[a-z](?![a-z]))?)/i;
const STRUCK_LABEL = /^[*_`[]{0,4}(?:~|<(?:del|s|strike)>)/i;

/** A spec's active acceptance criteria; undefined if it names none at all. */
export function readSpec({ path, title, blocks }: Outline): List | undefined {
  const lines = new Map<string, number>();
  const entries: Entry[] = [];
  let named = false;
  for (const block of blocks) {
    if (block.kind !== 'bullet') continue;
    const label = splitLabel(block.text, CRITERION);
    if (!label) continue;
    named = true;
    if (STRUCK_LABEL.test(block.text) || isStruck(label.title)) continue;
    const id = `AC-${label.id.slice(3)}`;
    const first = lines.get(id);
    if (first) {
      const fix = 'Give one of them another number, or withdraw it with ~~strikethrough~~.';
      throw unreadable(path, block.line, `${id} is already used on line ${first}. ${fix}`);
    }
    lines.set(id, block.line);
    entries.push({ id, title: label.title, done: false, ticks: () => [] });
  }
  return named ? { format: 'spec', title, entries } : undefined;
}

/** False where criteria appear only below checkboxes: there they are a task's references to a spec. */
export function statesCriteria({ blocks }: Outline): boolean {
  return blocks.some((block) => block.kind === 'bullet' && CRITERION.test(block.text) && !isBelowCheckbox(block));
}
