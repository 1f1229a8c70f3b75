import type { LedgerEntry } from './entry.ts';
import type { FlatLedger, LedgerFilter } from './flat-ledger.ts';
import { recall } from './recall.ts';

export interface LedgerQuery {
  run?: string;
  /** `task:t2`, or `t2` for short. */
  unit?: string;
  /** Any of these. `gate` finds that type, and `session` also `session.started` and its like. */
  types?: string[];
  /** Epoch milliseconds. */
  since?: number;
}

function filterOf({ run, types }: LedgerQuery): LedgerFilter {
  return { run, typePrefix: types?.length === 1 ? types[0] : undefined };
}

function isOfKind({ unit, type }: LedgerEntry, query: LedgerQuery): boolean {
  if (query.unit !== undefined && unit !== query.unit && unit !== `task:${query.unit}`) return false;
  // `checkpoint` is a type of its own, and so does not stand for `checkpoint.dropped`.
  const fits = (wanted: string): boolean =>
    type === wanted || (wanted !== 'checkpoint' && type.startsWith(`${wanted}.`));
  return query.types?.some(fits) ?? true;
}

function isRecent({ at }: LedgerEntry, { since }: LedgerQuery): boolean {
  return since === undefined || Date.parse(at) >= since;
}

/** Oldest first, in constant memory. Returns the offset from which a later call finds what was added since. */
export function* select(ledger: FlatLedger, query: LedgerQuery, offset = 0): Generator<LedgerEntry, number> {
  const entries = ledger.read(filterOf(query), offset);
  for (let next = entries.next(); ; next = entries.next()) {
    if (next.done) return next.value;
    if (isOfKind(next.value, query) && isRecent(next.value, query)) yield next.value;
  }
}

/** The last `count` entries that fit, oldest first. */
export function selectLast(ledger: FlatLedger, query: LedgerQuery, count: number): LedgerEntry[] {
  const { run, unit, types } = query;
  const key = `last ${count} ${JSON.stringify([run, unit, types])}`;
  const last = recall<LedgerEntry[]>(ledger, key, filterOf(query), (newestFirst, earlier = []) => {
    const found: LedgerEntry[] = [];
    for (const entry of newestFirst) if (isOfKind(entry, query) && found.push(entry) === count) break;
    return [...earlier, ...found.reverse()].slice(-count);
  });
  return last.filter((entry) => isRecent(entry, query));
}
