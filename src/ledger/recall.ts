import { fstatSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent, openFile, parseJson, readText, replaceFile } from '../host/files/files.ts';
import { slugify } from '../host/text/text.ts';
import type { LedgerEntry, Stretch } from './entry.ts';
import type { FlatLedger, LedgerFilter } from './flat-ledger.ts';
import { endOfWholeLines } from './lines.ts';

/** An answer that took less reading than this is quicker to find again than to keep. */
const FAR_BYTES = 1024 * 1024;
const LONGEST_KEPT_LIST = 10_000;
const SAMPLES = 32;
const SAMPLE_BYTES = 128;

/** Gets the entries that `earlier` has not seen, newest first, and may stop reading as soon as it knows. */
type Question<T> = (newestFirst: Iterable<LedgerEntry>, earlier: T | undefined) => T;

interface Kept<T> {
  /** The answer holds for the ledger up to this offset. */
  end: number;
  seal: string;
  modified: number;
  answer: T;
}

/**
 * Answers a question about the ledger, and keeps the answer if it lay far back, so that the next call reads only what
 * was appended since. `key` names the question. The answer must survive JSON.
 */
export function recall<T>(ledger: FlatLedger, key: string, filter: LedgerFilter, question: Question<T>): T {
  using file = ifPresent(() => openFile(ledger.path));
  if (!file) return question([], undefined);
  const path = join(dirname(ledger.path), 'index', `${slugify(key, 120)}.json`);
  const { ino, size, mtimeMs: modified } = fstatSync(file.fd);
  const sealAt = (end: number): string => [CPLAT_VERSION, key, ino, ...samplesOf(file.fd, end)].join('\n');
  const found = parseJson(readText(path)) as Kept<T> | null | undefined;
  // A ledger that has changed without growing was rewritten.
  const intact = found && (size > found.end || found.modified === modified) && found.seal === sealAt(found.end);
  const kept = intact ? found : undefined;

  const stretch: Stretch = { start: kept?.end ?? 0, end: endOfWholeLines(ledger.path), bytesRead: 0 };
  const answer = question(ledger.readBackward(filter, stretch), kept?.answer);
  if (stretch.bytesRead > FAR_BYTES && !(Array.isArray(answer) && answer.length > LONGEST_KEPT_LIST)) {
    keep(path, { end: stretch.end, seal: sealAt(stretch.end), modified, answer });
  }
  return answer;
}

/** Pieces from the first byte to `end`. Putting a line in or taking one out shifts all those after it. */
function samplesOf(file: number, end: number): string[] {
  const piece = Buffer.alloc(SAMPLE_BYTES);
  return Array.from({ length: SAMPLES + 1 }, (_, index) => {
    const position = Math.max(0, Math.floor(((end - SAMPLE_BYTES) * index) / SAMPLES) || 0);
    return piece.toString('base64', 0, readSync(file, piece, 0, SAMPLE_BYTES, position));
  });
}

function keep<T>(path: string, kept: Kept<T>): void {
  try {
    replaceFile(path, JSON.stringify(kept));
  } catch {
    // On a full or read-only disk the answer is still right, and the next call is only slower.
  }
}
