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
