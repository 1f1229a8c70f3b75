import { isStruck, type Labelled, splitLabel } from '../label.ts';
import type { Edit, Entry, List } from '../list.ts';
import { type Box, type Outline, uncounted } from '../outline.ts';
import { isPadded, T_ID } from './spec-kit.ts';

const NAME = '(?:Task|Iteration)';
const ID = String.raw`#?([A-Z\d]{1,12}(?:[.+-][A-Z\d]{1,6}){0,4})`;
const SIGNS = String.raw`[^\p{L}\p{N}]{0,8}`;
const TASK = new RegExp(String.raw`^${SIGNS}${NAME} +${ID}(?=[*_]{0,2}(?: *[:：(—–[\p{So}]| +-|\.(?!\w)|$))`, 'iu');
/** `Task 3 Print`, `Task-3`, `4. Task 3`. */
const LOOSE_TASK = new RegExp(String.raw`^${SIGNS}(?:\d[\d.]{0,8} )?${NAME}[ -]{0,3}(?=#?\d)${ID}`, 'iu');
const ORDINAL = /\d|^[A-Z]$/;

interface Label extends Labelled {
  /** Otherwise it is a task only if it has steps, and stands among sure ones. */
  sure: boolean;
}

interface Section extends Label {
  level: number;
  withdrawn: boolean;
  own: Box[];
  /** With the boxes of the tasks nested in it. */
  all: Box[];
}

type Plan = List & { steps: number };

/** ralphex and superpowers plans: a `Task N:` heading, with the checkboxes below it as its steps. */
export function readTaskHeadings(outline: Outline): Plan | undefined {
  const format = /superpowers:|\*\*Step 1\b/.test(outline.text) ? 'superpowers' : 'ralphex';
  return readSections(outline, format, (heading) => {
    const label = splitLabel(heading, TASK);
    if (label && ORDINAL.test(label.id)) return { ...label, sure: true };
    // `Task Final:` with steps, among numbered tasks, is work. `Task list` and `Task summary:` are not.
    const unsure = label && heading.includes(':') ? label : splitLabel(heading, LOOSE_TASK);
    return unsure && { ...unsure, sure: false };
  });
}

/** spec-kit lists that give each T-id a section, and not a checkbox. */
export function readTIdHeadings(outline: Outline): Plan | undefined {
  return readSections(outline, 'spec-kit', (heading) => {
    const label = splitLabel(heading, T_ID);
    return label && { ...label, sure: isPadded(label) || /^T-?\d{3}/.test(label.id) };
  });
}

function readSections(
  { title, blocks, checkboxes }: Outline,
  format: List['format'],
  labelOf: (heading: string) => Label | undefined,
): Plan | undefined {
  const sections: Section[] = [];
  let open: Section[] = [];
  for (const block of blocks) {
    const { text, box } = block;
    if (block.kind === 'heading') {
      open = open.filter(({ level }) => level < block.level);
      const label = labelOf(text);
      // Within a task, `Task 3 checks` is a part of it.
      if (!label || (!label.sure && open.some(({ sure }) => sure))) continue;
      const withdrawn = isStruck(text) || isStruck(label.title);
      const section = { ...label, level: block.level, withdrawn, own: [], all: [] };
      sections.push(section);
      open.push(section);
    }
    if (!box || (!box.done && isStruck(text))) continue;
    open.at(-1)?.own.push(box);
    for (const section of open) section.all.push(box);
  }
  const levels = new Set(sections.filter(({ sure }) => sure).map(({ level }) => level));
  const tasks = sections.filter(({ sure, level, own }) => sure || (levels.has(level) && own.length > 0));
  const steps = new Set(tasks.flatMap(({ own }) => own));
  // A lone heading that is the title, or has none of the file's checkboxes, must not hide them.
  const isStray = tasks.length === 1 && (tasks[0]?.level === 1 || (steps.size === 0 && checkboxes.length > 0));
  if (tasks.length === 0 || isStray) return undefined;
  const leftOut = uncounted(checkboxes.filter(({ box }) => !steps.has(box)));
  return { format, title, steps: steps.size, entries: tasks.map(toEntry), leftOut };
}

function toEntry({ id, title, withdrawn, own, all }: Section): Entry {
  const steps = own.length > 0 ? own : all;
  const done = steps.length > 0 && steps.every((step) => step.done);
  const ticks = (): Edit[] => own.filter((step) => !step.done).map(({ tick }) => tick);
  return { id, title, done, withdrawn: withdrawn && !done, ticks };
}
