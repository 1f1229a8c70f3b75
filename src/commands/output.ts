import { printable } from '../host/text/text.ts';

/** A result, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

/** A message about the result, on stderr. */
export function warn(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Resolves when stdout has taken the text, to false if its reader has gone. */
export function send(text: string): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write(text, (error) => resolve(!error)));
}

const BATCH_CHARS = 32 * 1024;

/** Prints lines no faster than they are read, and stops, with false, when the reader has gone. */
export async function sendLines<T>(items: Iterable<T>, format: (item: T) => string): Promise<boolean> {
  let batch = '';
  for (const item of items) {
    batch += `${format(item)}\n`;
    if (batch.length < BATCH_CHARS) continue;
    if (!(await send(batch))) return false;
    batch = '';
  }
  return batch === '' || send(batch);
}
