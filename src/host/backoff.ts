export interface Backoff {
  firstMs: number;
  longestMs?: number;
  /** What each pause is multiplied by to give the next. */
  growth?: number;
}

/** How long to pause after `earlier` pauses in a row. */
export function backoffMs(earlier: number, { firstMs, longestMs = Infinity, growth = 2 }: Backoff): number {
  return Math.min(firstMs * growth ** earlier, longestMs);
}
