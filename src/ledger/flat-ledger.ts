import { appendFileSync, fdatasyncSync, fstatSync, readSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Refusal } from '../host/errors.ts';
import { ifPresent, makePrivateDir, openFile, syncDirectory } from '../host/files/files.ts';
import { compileHotCode } from '../host/process/runtime.ts';
import { Secrets } from '../host/text/secrets.ts';
import type { Stretch } from './entry.ts';
import { LEDGER_VERSION, type LedgerEntry, type NewEntry, parseEntry, type Stamp } from './entry.ts';
import { type Block, blocksBackward, blocksForward, type Line, lineNumberAt, linesOf } from './lines.ts';
import { ledgerPathIn, stateDirFor } from './location.ts';

/** Names that cplat looks things up by. They hold no secret, and a chance match with one must not change them. */
const IDENTIFIERS = new Set([
  'run',
  'type',
  'unit',
  'units',
  'commit',
  'tree',
  'branch',
  'base',
  'worktree',
  'path',
  'dir',
  'ref',
  'root',
  'derived',
  'proven',
  'session',
  'origin',
  'ending',
  'state',
  'cause',
  'verdict',
  'purpose',
]);
const MOST_DAMAGE_REPORTS = 5;
/** More than the longest run writes, so that a supervisor does not get here. */
const MANY_LINES = 30_000;

export interface LedgerOptions {
  /** @internal */
  secrets?: Secrets;
  /** Told of lines that cannot be read. They stay in the file. */
  onDamage?: (message: string) => void;
}

export interface LedgerFilter {
  run?: string;
  /** `gate` finds that type, and `session.` every type that starts so. */
  typePrefix?: string;
}

/** An append-only JSONL file that any number of processes may write at once. */
export class FlatLedger {
  readonly #options: LedgerOptions;
  readonly #damaged = new Set<number>();
  #lookedOverTo = 0;
  #linesParsed = 0;

  constructor(
    readonly path: string,
    options: LedgerOptions = {},
  ) {
    this.#options = { ...options };
  }

  /** The ledger that cplat keeps for the repository at `repoRoot`. */
  static of(repoRoot: string, options?: LedgerOptions): FlatLedger {
    return new FlatLedger(ledgerPathIn(stateDirFor(repoRoot)), options);
  }

  /** Returns the entry as stored. Unless `durable` is false, it is on disk by then. */
  append<T extends NewEntry>(entry: T, { durable = true } = {}): T & Stamp {
    this.#options.secrets ??= new Secrets();
    const { secrets } = this.#options;
    const { run, type, ...rest } = entry;
    if (typeof run !== 'string' || typeof type !== 'string' || 'v' in rest || 'at' in rest)
      throw new Refusal('A ledger entry needs "run" and "type" as text. Leave "v" and "at" out: the ledger sets them.');
    const names = new Set<unknown>();
    const line = JSON.stringify(
      { v: LEDGER_VERSION, at: new Date().toISOString(), run, type, ...rest },
      function (key, value: unknown) {
        if (IDENTIFIERS.has(key) && Array.isArray(value)) names.add(value);
        return typeof value === 'string' && !IDENTIFIERS.has(key) && !names.has(this) ? secrets.redact(value) : value;
      },
    );
    makePrivateDir(dirname(this.path));
    using file = openFile(this.path, 'a+');
    const { size } = fstatSync(file.fd);
    // One write in append mode, so that lines from several processes never mix.
    appendFileSync(file.fd, `${endsInTornLine(file.fd, size) ? '\n' : ''}${line}\n`);
    if (durable) fdatasyncSync(file.fd);
    if (size === 0) syncDirectory(dirname(this.path));
    return JSON.parse(line);
  }

  /** Oldest first, in constant memory. Returns the offset from which a later call finds what was added since. */
  *read(filter: LedgerFilter = {}, offset = 0): Generator<LedgerEntry, number> {
    for (const block of blocksForward(this.path, offset)) {
      offset = block.offset + block.bytes.length;
      yield* this.#entries(linesOf(block, needleFor(filter)), filter);
    }
    return offset;
  }

  /** Newest first, so the cost depends on how far back the caller reads and not on the ledger's size. */
  *readBackward(filter: LedgerFilter = {}, stretch?: Stretch): Generator<LedgerEntry> {
    let newest = true;
    for (const block of blocksBackward(this.path, stretch)) {
      // The newest lines are looked over whatever the filter, so that damage or a newer format is noticed.
      if (newest) this.#lookOver(block);
      newest = false;
      yield* this.#entries(linesOf(block, needleFor(filter)).reverse(), filter);
    }
  }

  /** Where `read` would start to find only what is appended from now on. */
  end(): number {
    return ifPresent(() => statSync(this.path).size) ?? 0;
  }

  #lookOver(block: Block): void {
    const end = block.offset + block.bytes.length;
    if (end === this.#lookedOverTo) return;
    for (const line of linesOf(block)) if (!/^\{"v":1,"at":.*\}$/.test(line.text)) this.#parse(line);
    this.#lookedOverTo = end;
  }

  *#entries(lines: Line[], { run, typePrefix = '' }: LedgerFilter): Generator<LedgerEntry> {
    for (const line of lines) {
      const entry = this.#parse(line);
      if (entry && (!run || entry.run === run) && entry.type.startsWith(typePrefix)) yield entry;
    }
  }

  #parse({ text, offset }: Line): LedgerEntry | undefined {
    if (++this.#linesParsed === MANY_LINES) compileHotCode();
    const entry = parseEntry(text, this.path);
    const { onDamage } = this.#options;
    if (!entry && onDamage && text.trim() && !this.#damaged.has(offset) && this.#damaged.size < MOST_DAMAGE_REPORTS) {
      this.#damaged.add(offset);
      onDamage(`${this.path}:${lineNumberAt(this.path, offset)}: this line is damaged; it is kept, and ignored.`);
    }
    return entry;
  }
}

function needleFor({ run, typePrefix }: LedgerFilter): string | undefined {
  return run ? JSON.stringify(run) : typePrefix && `"${typePrefix}`;
}

function endsInTornLine(file: number, size: number): boolean {
  const last = Buffer.alloc(1);
  return size > 0 && readSync(file, last, 0, 1, size - 1) === 1 && last.toString() !== '\n';
}
