import { collectGarbage } from './runtime.ts';

const COLLECT_EVERY_BYTES = 2 * 1024 * 1024;
/** Bytes that are decoded, parsed, redacted and written down leave about this many times their size behind. */
export const COPIES_OF_TEXT = 4;

let uncollected = 0;

/** Each read of a pipe is a new buffer. Left to itself, the binary's runtime lets some 35 MB of them pile up. */
export function countAsGarbage(bytes: number): void {
  uncollected += bytes;
  if (uncollected < COLLECT_EVERY_BYTES) return;
  uncollected = 0;
  collectGarbage();
}
