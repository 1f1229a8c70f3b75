import { Refusal } from '../../host/errors.ts';
import { parseDuration } from '../../host/text/text.ts';
import { FlatLedger } from '../../ledger/flat-ledger.ts';
import { ledgerPathIn, stateDirFor } from '../../ledger/location.ts';
import { warn } from '../output.ts';

export interface LedgerFlags {
  all?: boolean;
  unit?: string;
  type?: string[];
  since?: string;
  lines?: number;
  follow?: boolean;
  json?: boolean;
}

/** The repository's ledger, or outside a repository the one that the player keeps there. */
export function openLedger(): FlatLedger {
  return new FlatLedger(ledgerPathIn(stateDirFor(process.cwd())), { onDamage: warn });
}

/** Epoch milliseconds for `2h`, a date, or a date and time; the last two are local unless they name a zone. */
export function readSince(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ago = parseDuration(text);
  if (ago !== undefined) return Date.now() - ago;
  const [, day, time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/i.exec(text.trim()) ?? [];
  const since = Date.parse(`${day}T${time}`);
  if (!Number.isNaN(since)) return since;
  throw new Refusal(`--since cannot read "${text}".\nWrite it like 30m, 2h, 7d, 2027-01-31 or "2027-01-31 18:00".`);
}
