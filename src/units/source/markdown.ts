import markdownIt, { type StateBlock, type Token } from 'markdown-it';
import { checkLimit } from './limits.ts';
import { unreadable } from './list.ts';

interface Reading {
  path: string;
  /** How many tokens have been looked at for `owesFence`. */
  seen: number;
  /** A code block ended before its author meant it to, so its closing fence is still to come. */
  owesFence: boolean;
  /** Up to this line, the bare fences are known to pair up. */
  pairedTo: number;
}

const FRONT_MATTER = /^---[ \t]*\n(?=(?:#.*\n){0,20}[\w"'-]+:)[\s\S]*?\n---[ \t]*(?=\n|$)/;
const WORK = /^(?:[ \t]*(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] |[*_]{0,2}AC-\d)|#{1,6} Task \d)/m;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colours, as in text pasted from a terminal
const LEADING_COLOURS = /^( *)(?:\u001b\[[\d;]*m)+/gm;

// HTML stays off because its blocks would swallow a list that follows `<details>` or `<tasks>` directly.
const parser = markdownIt({ html: false }).disable(['reference', 'table']);
parser.core.ruler.enableOnly(['block']);
parser.block.ruler.before('fence', 'limit', limit);
parser.block.ruler.before('fence', 'comment', comment, { alt: ['paragraph'] });
parser.block.ruler.before('fence', 'owed_fence', owedFence);
// A quote ends at the first line without `>`. Looking further for its continuation takes quadratic time.
parser.block.ruler.before('fence', 'end_quote', (_state, _line, _end, silent) => silent, { alt: ['blockquote'] });

/** Block-level tokens with their lines. Refuses a file in which a slip of the pen would hide or double items. */
export function parseBlocks(path: string, text: string): Token[] {
  const body = text
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(LEADING_COLOURS, '$1')
    .replace(FRONT_MATTER, (matter) => matter.replace(/[^\n]+/g, ''));
  const reading: Reading = { path, seen: 0, owesFence: false, pairedTo: 0 };
  const tokens = parser.parse(body, { reading });
  const last = tokens.findLast(({ nesting }) => nesting === 0);
  if (last?.map && isUnclosed(last) && WORK.test(last.content)) {
    const [what, end] = last.type === 'fence' ? ['code block', last.markup] : ['comment', '-->'];
    throw unreadable(
      path,
      last.map[0] + 1,
      `this ${what} is never closed, and hides the items below it. End it with ${end}`,
    );
  }
  const conflict = body.search(/^<{7} /m);
  const line = conflict < 0 ? -1 : body.slice(0, conflict).split('\n').length;
  if (conflict >= 0 && !tokens.some(({ type, map }) => type === 'fence' && map && map[0] < line && line <= map[1])) {
    throw unreadable(path, line, 'a merge conflict is still open here. Resolve it first.');
  }
  return tokens;
}

function readingOf(state: StateBlock): Reading {
  return state.env.reading as Reading;
}

function lineOf(state: StateBlock, line: number): string {
  return state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]).trimEnd();
}

function isUnclosed({ type, map, content }: Token): boolean {
  if (type === 'comment') return !content.includes('-->');
  const linesInside = content === '' ? 0 : content.replace(/\n$/, '').split('\n').length;
  return type === 'fence' && map !== null && linesInside === map[1] - map[0] - 1;
}

function limit(state: StateBlock): boolean {
  checkLimit(readingOf(state).path, 'Markdown elements', state.tokens.length);
  // At 100 the parser would drop the rest of the file without a word.
  checkLimit(readingOf(state).path, 'levels of nesting', state.level / 2);
  return false;
}

function comment(state: StateBlock, first: number, end: number, silent: boolean): boolean {
  if (!lineOf(state, first).startsWith('<!--')) return false;
  if (silent) return true;
  let last = first;
  while (last < end - 1 && !lineOf(state, last).includes('-->')) last++;
  state.line = last + 1;
  const token = state.push('comment', '', 0);
  token.map = [first, state.line];
  token.content = state.src.slice(state.bMarks[first], state.eMarks[last]);
  return true;
}

/**
 * Plans quote Markdown that holds code blocks of its own, with fences of the same length. CommonMark ends the quote at the
 * inner block's fence and takes the real end for the start of another block, which would hide the next task.
 */
function owedFence(state: StateBlock, line: number, end: number): boolean {
  if (lineOf(state, line) !== '```') return false;
  const reading = readingOf(state);
  const endedEarly = (token: Token): boolean =>
    token.type === 'fence' && token.markup === '```' && (/^ *```\w/m.test(token.content) || isUnclosed(token));
  reading.owesFence ||= state.tokens.slice(reading.seen).some(endedEarly);
  reading.seen = state.tokens.length;
  if (!reading.owesFence || line < reading.pairedTo) return false;
  let [next, bare] = [line, 0];
  for (; next < end && !/^```./.test(lineOf(state, next)); next++) if (lineOf(state, next) === '```') bare++;
  if (bare % 2 === 0) {
    reading.pairedTo = next;
    return false;
  }
  reading.owesFence = false;
  state.line = line + 1;
  return true;
}
