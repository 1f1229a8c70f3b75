export type { LedgerEntry } from './ledger/entry.js';
export { FlatLedger } from './ledger/flat-ledger.js';
