import { styleText } from 'node:util';
import { oneLine } from '../host/text/text.ts';

export type Tone = 'green' | 'red' | 'yellow' | 'cyan' | 'dim' | 'bold';
export type Paint = (tone: Tone, text: string) => string;

export const unpainted: Paint = (_, text) => text;

/** Whether the stream can be redrawn in place. */
export function isScreen(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== 'dumb';
}

export function paintFor(stream: NodeJS.WriteStream): Paint {
  return isScreen(stream) && !process.env.NO_COLOR
    ? (tone, text) => styleText(tone, text, { validateStream: false })
    : unpainted;
}

/** How wide a line may be. Text for a pipe or a file is laid out for 80 columns. */
export function widthOf(stream: NodeJS.WriteStream): number {
  return stream.columns || 80;
}

/** `share` of `width` cells, filled. Anything above nothing shows. */
export function bar(share: number, width: number, paint: Paint, tone: Tone = 'cyan'): string {
  const filled = share > 0 ? Math.min(width, Math.max(1, Math.round(share * width))) : 0;
  return paint(tone, '█'.repeat(filled)) + paint('dim', '░'.repeat(width - filled));
}

/** Near enough: CJK and emoji take two cells. */
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\p{Emoji_Presentation}]/u;

/** The longest start of `text` that fits in `width` cells. */
function fitting(text: string, width: number): string {
  let start = '';
  for (const character of text) {
    width -= WIDE.test(character) ? 2 : 1;
    if (width < 0) break;
    start += character;
  }
  return start;
}

/** On one line of at most `width` cells. */
export function clip(text: string, width: number): string {
  const line = oneLine(text, width);
  return fitting(line, width) === line ? line : `${fitting(line, width - 1)}…`;
}

/** Breaks lines to `width` cells, at a space where there is one. What runs over is indented by `hang`. */
export function wrap(text: string, width: number, hang = 0): string {
  const room = Math.max(width, hang + 2);
  const rows: string[] = [];
  for (let rest of text.replaceAll('\t', '  ').split('\n')) {
    for (let row = fitting(rest, room); row !== rest; row = fitting(rest, room)) {
      const space = rest.lastIndexOf(' ', row.length);
      const end = space > room / 2 ? space : row.length;
      rows.push(rest.slice(0, end).trimEnd());
      rest = ' '.repeat(hang) + rest.slice(end).trimStart();
    }
    rows.push(rest);
  }
  return rows.join('\n');
}

const EXCERPT_LINES = 12;

/** The start of a long explanation, so that the line above it stays on the screen. `command` shows the rest. */
export function excerpt(text: string, command: string): string {
  const lines = text.split('\n');
  const hidden = lines.length - EXCERPT_LINES;
  return hidden > 1 ? [...lines.slice(0, EXCERPT_LINES), `… ${hidden} more lines: ${command}`].join('\n') : text;
}

/** `2027-01-02 15:04:05`, in the operator's time zone. */
export function localTime(at: string): string {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return '????-??-?? ??:??:??';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}
