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

/** Latin letters and punctuation, each of which takes one cell. */
const NARROW = /^[ -~À-ɏ‐-‧→]*$/;

/** Loading wrap-ansi takes longer than all of `status`, so it is kept for text that has to be measured. */
function rowsOf(line: string, cells: number, wordWrap: boolean): string[] {
  // No character takes more cells than bytes.
  if (Buffer.byteLength(line) <= cells) return [line];
  const width = Math.max(cells, 2);
  if (NARROW.test(line)) {
    const row = wordWrap ? `\\S(.{0,${width - 2}}\\S)?(?= |$)|\\S{${width}}` : `.{1,${width}}`;
    return line.match(new RegExp(row, 'g')) ?? [''];
  }
  const { default: wrapAnsi }: typeof import('wrap-ansi') = require('wrap-ansi');
  return wrapAnsi(line, width, { hard: true, wordWrap, trim: wordWrap }).split('\n');
}

const fits = (line: string, width: number): boolean => rowsOf(line, width, false).length === 1;

/** On one line of at most `width` cells. */
export function clip(text: string, width: number): string {
  // An accent or a joined emoji is several characters in one cell.
  const line = oneLine(text, width * 8);
  return fits(line, width) ? line : `${rowsOf(line, width - 1, false)[0]}…`;
}

/** Breaks lines to `width` cells, at a space where there is one. What runs over is indented by `hang`. */
export function wrap(text: string, width: number, hang = 0): string {
  return text.replaceAll('\t', '  ').replace(/^( *)(.+)$/gm, (line, margin: string, words: string) => {
    if (fits(line, width)) return line;
    const indent = Math.min(margin.length, width >> 1);
    const rows = rowsOf(words, width - Math.max(hang, indent), true);
    return ' '.repeat(indent) + rows.join(`\n${' '.repeat(hang)}`);
  });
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
