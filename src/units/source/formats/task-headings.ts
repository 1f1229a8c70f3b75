import { type Labelled, splitLabel } from '../label.js';
import type { Entry, List } from '../list.js';
import type { Checkbox, Outline } from '../outline.js';

const TASK =
  /^[^\p{L}\p{N}]{0,8}(?:Task|Iteration) +#?([A-Z\d]{1,12}(?:[.+-][A-Z\d]{1,6}){0,4})(?=[*_]{0,2}(?: *[:：(—–[]| +-|\.(?!\w)|$))/iu;
const ORDINAL = /\d|^[A-Z]$/;

interface Section extends Labelled {
  level: number;
  own: Checkbox['box'][];
  /** With the boxes of the tasks nested in it. */
  all: Checkbox['box'][];
}

/** ralphex and superpowers plans: a `Task N:` heading, with the checkboxes below it as its steps. */
export function readTaskHeadings({ title, text, blocks, checkboxes }: Outline): (List & { steps: number }) | undefined {
  const sections: Section[] = [];
  let open: Section[] = [];
  for (const block of blocks) {
    if (block.kind === 'heading') {
      open = open.filter(({ level }) => level < block.level);
      const label = splitLabel(block.text, TASK);
      if (!label || !(ORDINAL.test(label.id) || block.text.includes(':'))) continue;
      const section = { ...label, level: block.level, own: [], all: [] };
      sections.push(section);
      open.push(section);
    } else if (block.box) {
      open.at(-1)?.own.push(block.box);
      for (const section of open) section.all.push(block.box);
    }
  }
  const levels = new Set(sections.filter(({ id }) => ORDINAL.test(id)).map(({ level }) => level));
  // `Task Final:` with steps, among numbered tasks, is work. `Task list` and `Task summary:` are not.
  const tasks = sections.filter(({ id, level, own }) => ORDINAL.test(id) || (levels.has(level) && own.length > 0));
  const steps = tasks.reduce((sum, { own }) => sum + own.length, 0);
  // A lone heading that is the title, or has none of the file's checkboxes, must not hide them.
  const isStray = tasks.length === 1 && (tasks[0]?.level === 1 || (steps === 0 && checkboxes.length > 0));
  const format = /superpowers:|\*\*Step 1\b/.test(text) ? 'superpowers' : 'ralphex';
  return tasks.length > 0 && !isStray ? { format, title, steps, entries: tasks.map(toEntry) } : undefined;
}

function toEntry({ id, title, own, all }: Section): Entry {
  const steps = own.length > 0 ? own : all;
  return {
    id,
    title,
    done: steps.length > 0 && steps.every(({ done }) => done),
    ticks: () => own.filter(({ done }) => !done).map(({ tick }) => tick),
  };
}
