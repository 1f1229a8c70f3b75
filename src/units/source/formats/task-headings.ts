import { isStruck, type Labelled, splitLabel } from '../label.ts';
import type { Edit, Entry, List } from '../list.ts';
import { type Box, type Heading, type Outline, uncounted } from '../outline.ts';
import { ownState, sectionsOf, withoutDoneMark } from '../sections.ts';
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

interface Task extends Label {
  level: number;
  stated: ReturnType<typeof ownState>;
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
  outline: Outline,
  format: List['format'],
  labelOf: (heading: string) => Label | undefined,
): Plan | undefined {
  const { title, checkboxes } = outline;
  const found = new Map<Heading, Task>();
  for (const { heading, trail, checkboxes, prose } of sectionsOf(outline)) {
    if (!heading) continue;
    const open = trail.flatMap((each) => found.get(each) ?? []);
    const label = labelOf(withoutDoneMark(heading.text));
    // Within a task, `Task 3 checks` is a part of it.
    if (label && (label.sure || !open.some(({ sure }) => sure))) {
      const withdrawn = isStruck(heading.text) || isStruck(label.title);
      const stated = ownState(outline, heading, prose);
      const task = { ...label, level: heading.level, stated, withdrawn, own: [], all: [] };
      found.set(heading, task);
      open.push(task);
    }
    for (const { text, box } of [heading, ...checkboxes]) {
      if (!box || (!box.done && isStruck(text))) continue;
      open.at(-1)?.own.push(box);
      for (const task of open) task.all.push(box);
    }
  }
  const candidates = [...found.values()];
  const levels = new Set(candidates.filter(({ sure }) => sure).map(({ level }) => level));
  const tasks = candidates.filter(({ sure, level, own }) => sure || (levels.has(level) && own.length > 0));
  const steps = new Set(tasks.flatMap(({ own }) => own));
  // A lone heading that is the title, or has none of the file's checkboxes, must not hide them.
  const isStray = tasks.length === 1 && (tasks[0]?.level === 1 || (steps.size === 0 && checkboxes.length > 0));
  if (tasks.length === 0 || isStray) return undefined;
  const overruled = new Set(tasks.filter(isDone).flatMap(({ own }) => own));
  const leftOut = [
    ...uncounted(checkboxes.filter(({ box }) => !steps.has(box))),
    ...uncounted(
      checkboxes.filter(({ box }) => overruled.has(box)),
      'in a task that is marked done',
    ),
  ];
  return { format, title, steps: steps.size, entries: tasks.map(toEntry), leftOut };
}

/** Once any step is ticked, the steps are how this task is tracked, and an open one counts whatever the heading says. */
function isDone({ own, all, stated }: Task): boolean {
  const steps = own.length > 0 ? own : all;
  return steps.some(({ done }) => done) ? steps.every(({ done }) => done) : stated.done;
}

function toEntry(task: Task): Entry {
  const { id, title, withdrawn, own, all, stated } = task;
  const done = isDone(task);
  const ticks = (): Edit[] =>
    all.length > 0 ? own.filter((step) => !step.done).map(({ tick }) => tick) : stated.ticks();
  return { id, title, done, withdrawn: withdrawn && !done, ticks };
}
