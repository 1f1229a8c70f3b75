import { newerFormat } from '../host/errors.ts';
import { parseJson } from '../host/files/files.ts';

export const LEDGER_VERSION = 1;

/** What a writer gives. Each `type` has further fields of its own. */
export interface NewEntry {
  run: string;
  type: string;
  unit?: string;
}

export interface Stamp {
  v: typeof LEDGER_VERSION;
  /** ISO 8601, in UTC. */
  at: string;
}

export type LedgerEntry = Stamp & NewEntry & Record<string, unknown>;

/** A part of a file, from the start of one line to the end of another. */
export interface Stretch {
  start: number;
  end: number;
  /** Counted up as it is read. */
  bytesRead: number;
}

/**
 * Undefined for a damaged line. Only the envelope is checked here, by hand, because a query may pass over a million
 * lines; whoever acts on an entry parses it with the schema of its type.
 */
export function parseEntry(line: string, path: string): LedgerEntry | undefined {
  const entry = parseJson(line) as Record<string, unknown> | null | undefined;
  if (typeof entry?.v !== 'number') return undefined;
  if (entry.v > LEDGER_VERSION) throw newerFormat(path, entry.v);
  const whole = typeof entry.at === 'string' && typeof entry.run === 'string' && typeof entry.type === 'string';
  return whole && entry.v === LEDGER_VERSION ? (entry as LedgerEntry) : undefined;
}
