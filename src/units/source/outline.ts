import { oneLine, plural } from '../../host/text/text.ts';
import { isStruck } from './label.ts';
import { checkLimit } from './limits.ts';
import type { Edit, Entry } from './list.ts';
import { parseBlocks } from './markdown.ts';

export interface Box {
  done: boolean;
  tick: Edit;
}

export interface Heading {
  kind: 'heading';
  level: number;
  text: string;
  line: number;
  box: Box | undefined;
}

export interface Bullet {
  kind: 'bullet';
  /** Its first paragraph, without the checkbox. */
  text: string;
  line: number;
  parent: Bullet | undefined;
  box: Box | undefined;
}

/** A paragraph, plain bullet or code block that belongs to no checkbox. */
export interface Passage {
  kind: 'prose';
  text: string;
  line: number;
  isCode: boolean;
}

export type Checkbox = Bullet & { box: Box };

/** The headings and list items of a Markdown file, in order; nothing from code, comments or front matter. */
export interface Outline {
  path: string;
  text: string;
  title: string | undefined;
  blocks: (Heading | Bullet)[];
  checkboxes: Checkbox[];
  prose: Passage[];
  /** The offset of each line. */
  starts: number[];
  /** What may be a sample, or may be a list that was typed with an indent. */
  leftOut: string[];
}

// Any sign is a mark: lists say `[!]` for blocked and `[>]` for started. A letter is one only before an id, and
// spec-kit's `[P]` never. Not `[x](link)` or Go's `[]string`. Formatters that know no checkboxes escape the brackets.
const MARK = String.raw`[xX]|[^\s\p{L}\p{N}\\[\]]\uFE0F?|(?!P)\p{L}(?=\] [*_]{0,2}(?:T\d|\d+\.))`;
const BOX = new RegExp(String.raw`^(\\?\[)(?!\]\S)([ \t]{0,3}(?:(?:${MARK}) {0,2})?)\\?\](?!(?<! \])\()`, 'u');
const TICKED = /[xXхｘ×✓✔✅☑]/u;
const PLAIN_BOX = /\[[ xX]\\?\]/;
const MARKER = /^[ \t]*(?:[-*+•–]|\d{1,9}[.)])[ \t]*/;

export function readOutline(path: string, typed: string): Outline {
  // No-break spaces come with text from a web page. Replacing them one for one keeps every offset.
  const text = typed.replace(/[\u00a0\u202f]/g, ' ');
  const starts = lineStarts(path, text);
  const tokens = parseBlocks(path, text);
  const blocks: Outline['blocks'] = [];
  const samples: Bullet[] = [];
  const prose: Passage[] = [];
  const parents: (Bullet | undefined)[] = [];

  const hasPlainBox = PLAIN_BOX.test(text);

  const splitBox = (content: string, line: number): { text: string; box: Box | undefined } => {
    const [whole, bracket = '', mark = ''] = BOX.exec(content) ?? [];
    const done = TICKED.test(mark);
    // In a document with no other checkbox, `[!]` or `[+]` only decorates a remark.
    const isBox = whole && content !== whole && (hasPlainBox || done || /^[\s~/-]*$/.test(mark));
    if (!isBox) return { text: content, box: undefined };
    const start = text.indexOf(whole, starts[line]) + bracket.length;
    const box = { done, tick: { start, end: start + mark.length, text: 'x' } };
    return { text: content.slice(whole.length).trimStart(), box };
  };

  const bulletAt = (line: number, content: string): Bullet => ({
    kind: 'bullet',
    line: line + 1,
    parent: parents.at(-1),
    ...splitBox(content, line),
  });

  const addProse = (line: number, text: string, isCode: boolean): void => {
    const parent = parents.at(-1);
    if (!parent || !(parent.box || isBelowCheckbox(parent)))
      prose.push({ kind: 'prose', text, line: line + 1, isCode });
  };

  tokens.forEach(({ type, content, map }, index) => {
    if (type === 'list_item_open') parents.push(parents.at(-1));
    if (type === 'list_item_close') parents.pop();
    const opening = tokens[index - 1];
    if (type === 'fence' && map) addProse(map[0], content, true);
    if (type === 'code_block' && map) {
      const bullets = bulletsOf(content, false);
      // A sample is introduced by a sentence. Straight below a heading, it is a list that was typed with an indent.
      const isList = bullets[0]?.line === 0 && (!opening || opening.type === 'heading_close');
      for (const each of bullets) (isList ? blocks : samples).push(bulletAt(map[0] + each.line, each.text));
    }
    if (type !== 'inline' || !map || !opening) return;
    const opensItem = tokens[index - 2]?.type === 'list_item_open';
    const bullets = opening.markup.startsWith('#') ? [] : bulletsOf(content, opensItem);
    if (opening.type === 'heading_open' && bullets.length === 0) {
      const level = Number(opening.tag.slice(1));
      blocks.push({ kind: 'heading', level, line: map[0] + 1, ...splitBox(content, map[0]) });
    } else if (!bullets.some(({ text }) => BOX.test(text))) addProse(map[0], content, false);
    for (const { text, line } of bullets) {
      const bullet = bulletAt(map[0] + line, text);
      blocks.push(bullet);
      if (opensItem && line === 0) parents[parents.length - 1] = bullet;
    }
  });

  const title = blocks.find((block) => block.kind === 'heading' && block.level === 1)?.text;
  const leftOut = uncounted(samples.filter(isCheckbox), 'indented as code');
  return { path, text, title, blocks, checkboxes: blocks.filter(isCheckbox), prose, starts, leftOut };
}

function isCheckbox(block: Heading | Bullet): block is Checkbox {
  return block.kind === 'bullet' && block.box !== undefined;
}

function lineStarts(path: string, text: string): number[] {
  const starts = [0];
  for (const end of text.matchAll(/\r\n?|\n/g)) {
    checkLimit(path, 'lines', starts.length);
    starts.push(end.index + end[0].length);
  }
  return starts;
}

/** Also finds items that Markdown reads as running text: indented too far, or typed as `-[ ]` or `• AC-1`. */
function bulletsOf(paragraph: string, opensItem: boolean): { text: string; line: number }[] {
  const bullets: { text: string; line: number }[] = [];
  paragraph.split('\n').forEach((text, line) => {
    const rest = text.replace(MARKER, '');
    const last = bullets.at(-1);
    if (line === 0 && opensItem) bullets.push({ text, line });
    else if (rest !== text && (BOX.test(rest) || /^\S{1,12}\s+[*_~]{0,4}AC-\d/.test(text.trimStart()))) {
      bullets.push({ text: rest, line });
    } else if (last) last.text += `\n${text}`;
  });
  return bullets;
}

/** The entry for one checkbox. */
export function entryOf(checkbox: Checkbox, id: string, title: string): Entry {
  const { done, tick } = checkbox.box;
  return { id, title, done, withdrawn: !done && (isStruck(checkbox.text) || isStruck(title)), ticks: () => [tick] };
}

export function isBelowCheckbox({ parent }: Bullet): boolean {
  return parent !== undefined && (parent.box !== undefined || isBelowCheckbox(parent));
}

/** Words for the open ones among checkboxes that a format does not count. */
export function uncounted(checkboxes: Checkbox[], where = 'outside any task'): string[] {
  const open = checkboxes.filter((each) => !each.box.done && !isBelowCheckbox(each) && !each.text.startsWith('~~'));
  const [first] = open;
  if (!first) return [];
  const count = plural(open.length, 'open checkbox', 'open checkboxes');
  return [`${count} ${where}, from line ${first.line}: ${oneLine(first.text, 24)}`];
}
