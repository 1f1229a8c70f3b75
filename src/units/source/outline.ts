import markdownIt, { type StateBlock, type Token } from 'markdown-it';
import { checkLimit } from './limits.js';
import { type Edit, type Entry, unreadable } from './list.js';

export interface Heading {
  kind: 'heading';
  level: number;
  text: string;
}

export interface Bullet {
  kind: 'bullet';
  /** Its first paragraph, without the checkbox. */
  text: string;
  line: number;
  parent: Bullet | undefined;
  box: { done: boolean; tick: Edit } | undefined;
}

export type Checkbox = Bullet & { box: NonNullable<Bullet['box']> };

/** The headings and list items of a Markdown file, in order; nothing from code, comments or front matter. */
export interface Outline {
  path: string;
  text: string;
  title: string | undefined;
  blocks: (Heading | Bullet)[];
  checkboxes: Checkbox[];
}

const BOX = /^\[([ \t\u00a0]{0,3}(?:[xX✓✔✅~/-] {0,2})?)\](?![([])/u;
const TICKED = /[xX✓✔✅]/u;
const MARKER = /^[ \t]*(?:[-*+•]|\d{1,9}[.)])[ \t]*/;
const FRONT_MATTER = /^---[ \t]*\r?\n(?=[\w"'#-]+:|#[^\n]*\n[\w-]+:)[\s\S]*?\n---[ \t]*(?=\r?\n|$)/;
const WORK = /^(?:[ \t]*(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] |[*_]{0,2}AC-\d)|#{1,6} Task \d)/m;

// HTML stays off because its blocks would swallow a list that follows `<details>` or `<tasks>` directly.
const parser = markdownIt({ html: false }).disable(['reference']);
parser.core.ruler.enableOnly(['normalize', 'block']);
parser.block.ruler.before('fence', 'comment', comment, { alt: ['paragraph', 'blockquote'] });

function comment(state: StateBlock, first: number, last: number, silent: boolean): boolean {
  const start = (state.bMarks[first] ?? 0) + (state.tShift[first] ?? 0);
  if (!state.src.startsWith('<!--', start)) return false;
  if (silent) return true;
  let line = first;
  while (line < last && !state.src.slice(state.bMarks[line], state.eMarks[line]).includes('-->')) line++;
  state.line = Math.min(line + 1, last);
  const token = state.push('comment', '', 0);
  token.map = [first, line + 1];
  token.content = line === last ? state.src.slice(start, state.eMarks[last - 1]) : '';
  return true;
}

export function readOutline(path: string, text: string): Outline {
  const starts = lineStarts(path, text);
  const body = text.replace(/^\uFEFF/, '').replace(FRONT_MATTER, (matter) => matter.replace(/[^\r\n]+/g, ''));
  const tokens = parser.parse(body, {});
  const blocks: Outline['blocks'] = [];
  const parents: (Bullet | undefined)[] = [];

  const addBullet = (content: string, line: number): Bullet => {
    const [whole, mark = ''] = BOX.exec(content) ?? [];
    const bullet: Bullet = { kind: 'bullet', text: content, line: line + 1, parent: parents.at(-1), box: undefined };
    if (whole && content !== whole) {
      const start = text.indexOf('[', starts[line]) + 1;
      bullet.text = content.slice(whole.length).trimStart();
      bullet.box = { done: TICKED.test(mark), tick: { start, end: start + mark.length, text: 'x' } };
    }
    blocks.push(bullet);
    return bullet;
  };

  tokens.forEach((token, index) => {
    const before = tokens[index - 1];
    if (token.type === 'list_item_open') parents.push(parents.at(-1));
    else if (token.type === 'list_item_close') parents.pop();
    else if (token.type === 'fence' || token.type === 'comment') refuseIfUnclosed(path, token, starts.length);
    else if (token.type === 'inline' && token.map && before) {
      const opensItem = tokens[index - 2]?.type === 'list_item_open';
      if (before.type === 'heading_open' && !(opensItem && BOX.test(token.content))) {
        blocks.push({ kind: 'heading', level: Number(before.tag.slice(1)), text: token.content });
        return;
      }
      for (const part of bulletsOf(token.content, opensItem)) {
        const bullet = addBullet(part.text, token.map[0] + part.line);
        if (opensItem && part.line === 0) parents[parents.length - 1] = bullet;
      }
    }
  });

  const title = blocks.find((block) => block.kind === 'heading' && block.level === 1)?.text;
  const checkboxes = blocks.filter((block): block is Checkbox => block.kind === 'bullet' && block.box !== undefined);
  return { path, text, title, blocks, checkboxes };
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

/** Without this, one forgotten line would silently drop all the work below it. */
function refuseIfUnclosed(path: string, { type, map, content, markup }: Token, lineCount: number): void {
  if (!map || map[1] < lineCount - 1 || !WORK.test(content)) return;
  const closed = type === 'fence' && content.replace(/\n$/, '').split('\n').length < map[1] - map[0] - 1;
  if (closed) return;
  const [what, end] = type === 'fence' ? ['code block', markup] : ['comment', '-->'];
  throw unreadable(path, map[0] + 1, `this ${what} is never closed, and hides the items below it. End it with ${end}`);
}

/** The entry for one checkbox. */
export function entryOf(checkbox: Checkbox, id: string, title: string): Entry {
  return { id, title, done: checkbox.box.done, ticks: () => [checkbox.box.tick] };
}
