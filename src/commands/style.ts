import { styleText } from 'node:util';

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

/** Breaks lines at spaces; the rest of a line keeps its indent, plus `hang`. A word that is too long stays whole. */
export function wrap(text: string, width: number, hang = 0): string {
  const wrapLine = (line: string): string => {
    const [lead = ''] = /^ */.exec(line) ?? [];
    const rows = [lead];
    for (const [word] of line.slice(lead.length).matchAll(/ *[^ ]+/g)) {
      const row = rows.pop() ?? '';
      const fits = row.length + word.length <= width || row === lead;
      rows.push(...(fits ? [row + word] : [row, lead + ' '.repeat(hang) + word.trimStart()]));
    }
    return rows.join('\n');
  };
  return text.split('\n').map(wrapLine).join('\n');
}

/** `2027-01-02 15:04:05`, in the operator's time zone. */
export function localTime(at: string): string {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return '????-??-?? ??:??:??';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}
