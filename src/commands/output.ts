import { printable } from '../host/text.js';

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
