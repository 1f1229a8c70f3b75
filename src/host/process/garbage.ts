const COLLECT_EVERY_BYTES = 2 * 1024 * 1024;

const collect = (globalThis as { Bun?: { gc(sync: boolean): void } }).Bun?.gc;
let uncollected = 0;

/** Each read of a pipe is a new buffer. Left to itself, the binary's runtime lets some 35 MB of them pile up. */
export function countAsGarbage({ length }: Buffer): void {
  uncollected += length;
  if (uncollected < COLLECT_EVERY_BYTES) return;
  uncollected = 0;
  collect?.(true);
}
