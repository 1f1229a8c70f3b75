import { decode } from '../../host/files/files.ts';
import type { GitObjects } from '../../host/git/objects.ts';
import { mentions } from '../../host/text/mentions.ts';
import { fenceFor, joinFew, oneLine, printable } from '../../host/text/text.ts';

// Pieces of the repository, as a prompt shows them. Only what is committed is read.

const MOST_NAMES = 20;
/** How far below a criterion's id its test is taken to reach, unless the next criterion comes first. */
const TEST_LINES = 40;

export function listed(names: string[], most = MOST_NAMES): string {
  return printable(joinFew(names, most));
}

/** No text can close the fence, and so pass for an instruction. */
export function fenced(heading: string, text: string): string {
  const shown = printable(text).trimEnd();
  const fence = fenceFor(shown);
  return `${oneLine(heading, 400)}\n${fence}\n${shown}\n${fence}`;
}

/** The whole lines that fit, and how to get the rest. */
export function capped(text: string, chars: number, pointer: string): string {
  if (text.length <= chars) return text;
  return `${text.slice(0, text.lastIndexOf('\n', chars) + 1)}[Cut here. For the rest: ${pointer}]`;
}

/** Undefined for a file that is absent, or is not text. */
export async function committedText(objects: GitObjects, commit: string, path: string): Promise<string | undefined> {
  const file = await objects.file(commit, path);
  return file && !file.bytes.includes(0) ? decode(file.bytes) : undefined;
}

/** The tests of some criteria, out of a file that holds those of `others` too. */
export function testsFor(text: string, ids: string[], others: string[]): string {
  let left = 0;
  const lines = text.split('\n').flatMap((line) => {
    const starts = ids.some((id) => mentions(line, id));
    if (starts) left = TEST_LINES;
    else if (left > 0 && others.some((id) => mentions(line, id))) left = 1;
    return --left > 0 ? line : left === 0 ? '[…]' : [];
  });
  return lines.join('\n');
}

/** Takes parts while they fit, and names the rest. */
export class Allowance {
  readonly #parts: string[] = [];
  readonly #leftOut: string[] = [];

  constructor(public chars: number) {}

  add(path: string, part: string): boolean {
    const fits = part.length <= this.chars;
    if (fits) this.chars -= part.length;
    (fits ? this.#parts : this.#leftOut).push(fits ? part : path);
    return fits;
  }

  toString(): string {
    const rest =
      this.#leftOut.length > 0 ? [`Too long to show here; read what you need: ${listed(this.#leftOut)}`] : [];
    return [...this.#parts, ...rest].join('\n\n');
  }
}
