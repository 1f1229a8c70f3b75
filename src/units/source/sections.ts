import type { Edit } from './list.ts';
import type { Checkbox, Heading, Outline, Passage } from './outline.ts';

/** A heading, or the top of the file, with what stands between it and the next heading. */
export interface Section {
  heading: Heading | undefined;
  /** The headings that it is within, outermost first, and then its own. */
  trail: Heading[];
  checkboxes: Checkbox[];
  prose: Passage[];
}

export function sectionsOf({ blocks, checkboxes, prose }: Outline): Section[] {
  const headings = blocks.filter((block) => block.kind === 'heading');
  let last: Section = { heading: undefined, trail: [], checkboxes: [], prose: [] };
  const sections = [last];
  for (const block of [...headings, ...checkboxes, ...prose].sort((a, b) => a.line - b.line)) {
    if (block.kind === 'prose') last.prose.push(block);
    else if (block.kind === 'bullet') last.checkboxes.push(block);
    else {
      const trail = [...last.trail.filter(({ level }) => level < block.level), block];
      last = { heading: block, trail, checkboxes: [], prose: [] };
      sections.push(last);
    }
  }
  return sections;
}

const TICK = String.raw`[✅✓✔☑]\uFE0F?`;
const WORD = '(?:done|completed?|finished|implemented|shipped|merged|closed)';
const REMARK = String.raw`(?: {0,2}[(—–-][^\n]{0,60}| (?:on )?\d[\d./-]{5,9})?`;
const MARKED_DONE = new RegExp(
  [
    `^[*_]{0,2}${TICK} ?`,
    ` ?${TICK}[ *_]{0,3}(?:${WORD}[*_]{0,2})?${REMARK}$`,
    String.raw`(?<=\d[*_]{0,2}[:.]) ${TICK}`,
    String.raw` [*_]{0,2}(?:[([]${WORD}(?:[ ,:]{1,2}\d[\d./-]{5,9})?[)\]]|[—–-] [*_]{0,2}${WORD})[*_]{0,2}$`,
  ].join('|'),
  'giu',
);
const STATUS = /^([ \t]*(?:[-*+] +)?[*_]{0,2}Status[*_]{0,2}:[*_]{0,2} +)(\S(?:.*\S)?)/im;
const SAYS_DONE = new RegExp(
  String.raw`^(?:[*_\x60 ]|${TICK}|🟢|\[x\]){0,6}(?:${WORD}[*_\x60]{0,2}(?: ?${TICK})?\.?${REMARK}|${TICK})$`,
  'iu',
);
const SAYS_OPEN =
  /^[^\p{L}\p{N}]{0,8}(?:not (?:yet )?\w+|pending|to ?do|open|planned|ready|blocked|in[ _-]progress|partial\w*)[^\p{L}\p{N}]{0,8}$/iu;

export function withoutDoneMark(heading: string): string {
  return heading.replace(MARKED_DONE, '');
}

/** The state that a section gives itself, by a `Status:` line or else by a mark in its heading, and how to change it. */
export function ownState(
  { text, starts }: Outline,
  heading: Heading,
  prose: Passage[],
): { done: boolean; ticks: () => Edit[] } {
  const lineAt = (line: number): { start: number; content: string } => {
    const start = starts[line - 1] ?? 0;
    return { start, content: text.slice(start, starts[line]).trimEnd() };
  };
  // Further down, a `Status:` is more likely the task's subject than its state.
  for (const passage of prose.slice(0, 4).filter(({ isCode }) => !isCode)) {
    const index = passage.text.split('\n').findIndex((line) => STATUS.test(line));
    const { start, content } = lineAt(passage.line + index);
    const [, label, value] = (index >= 0 && STATUS.exec(content)) || [];
    if (!label || !value) continue;
    const done = SAYS_DONE.test(value);
    // Only a bare state is overwritten. Any other words are the operator's to keep.
    if (!done && !SAYS_OPEN.test(value)) continue;
    return { done, ticks: () => [{ start: start + label.length, end: start + content.length, text: 'Done' }] };
  }
  const { start, content } = lineAt(heading.line);
  const end = start + content.replace(/ #+$/, '').length;
  return { done: withoutDoneMark(heading.text) !== heading.text, ticks: () => [{ start: end, end, text: ' ✅' }] };
}
