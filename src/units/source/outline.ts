import { checkLimit } from './limits.js';
import type { Edit, Entry } from './list.js';
import { parseBlocks } from './markdown.js';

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

// Not `[x](link)` or Go's `[]string`.
const BOX = /^\[(?!\]\S)([ \t]{0,3}(?:[xX✓✔✅~/-] {0,2})?)\](?!\()/u;
const TICKED = /[xX✓✔✅]/u;
const MARKER = /^[ \t]*(?:[-*+•–]|\d{1,9}[.)])[ \t]*/;

export function readOutline(path: string, typed: string): Outline {
  // No-break spaces come with text from a web page. Replacing them one for one keeps every offset.
  const text = typed.replace(/[\u00a0\u202f]/g, ' ');
  const starts = lineStarts(path, text);
  const tokens = parseBlocks(path, text);
  const blocks: Outline['blocks'] = [];
  const parents: (Bullet | undefined)[] = [];

  const addBullet = (content: string, line: number): Bullet => {
    const [whole, mark = ''] = BOX.exec(content) ?? [];
    const bullet: Bullet = { kind: 'bullet', text: content, line: line + 1, parent: parents.at(-1), box: undefined };
    if (whole && content !== whole) {
      const start = text.indexOf(whole, starts[line]) + 1;
      bullet.text = content.slice(whole.length).trimStart();
      bullet.box = { done: TICKED.test(mark), tick: { start, end: start + mark.length, text: 'x' } };
    }
    blocks.push(bullet);
    return bullet;
  };

  tokens.forEach(({ type, content, map }, index) => {
    if (type === 'list_item_open') parents.push(parents.at(-1));
    if (type === 'list_item_close') parents.pop();
    const opening = tokens[index - 1];
    if (type !== 'inline' || !map || !opening) return;
    const opensItem = tokens[index - 2]?.type === 'list_item_open';
    const bullets = opening.markup.startsWith('#') ? [] : bulletsOf(content, opensItem);
    if (opening.type === 'heading_open' && bullets.length === 0) {
      blocks.push({ kind: 'heading', level: Number(opening.tag.slice(1)), text: content });
    }
    for (const { text, line } of bullets) {
      const bullet = addBullet(text, map[0] + line);
      if (opensItem && line === 0) parents[parents.length - 1] = bullet;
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

/** The entry for one checkbox. */
export function entryOf(checkbox: Checkbox, id: string, title: string): Entry {
  return { id, title, done: checkbox.box.done, ticks: () => [checkbox.box.tick] };
}
