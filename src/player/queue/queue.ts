/** Long enough to read the record, which says how long a lease is to last. */
export const FIRST_LEASE_MS = 10_000;

/** One player's exclusive hold on a job. Unless it is renewed, the job is delivered again. */
export interface Lease {
  /** The ticket, as it was queued. */
  id: string;
  /** False once the job has gone to another player. */
  renew(ms: number): Promise<boolean>;
  /** Like `giveBack`, it does nothing once the job has gone to another player. */
  finish(): Promise<void>;
  giveBack(delayMs: number): Promise<void>;
}

/** Storage and delivery, with no knowledge of what a record means. */
export interface Queue extends AsyncDisposable {
  write(id: string, record: string, options: { durable: boolean }): Promise<void>;
  read(id: string): Promise<string | undefined>;
  /** Writes the record only if it still is `expected`, and says whether it did. */
  swap(id: string, expected: string, record: string): Promise<boolean>;
  ids(): Promise<string[]>;
  /** Adds a line to a job's audit trail. */
  log(id: string, line: string): Promise<void>;
  readLog(id: string): Promise<string[]>;
  /** A piece of a job's files. */
  writePart(id: string, name: string, bytes: Buffer): Promise<void>;
  readPart(id: string, name: string): Promise<Buffer | undefined>;
  dropParts(id: string): Promise<void>;
  enqueue(ticket: string): Promise<void>;
  claim(): Promise<Lease | undefined>;
  /** Whether any ticket but those given is queued, held or due for another try. */
  hasWork(except?: ReadonlySet<string>): Promise<boolean>;
  requestCancel(id: string): Promise<void>;
  withdrawCancel(id: string): Promise<void>;
  isCancelRequested(id: string): Promise<boolean>;
  /** Notes that a record has data to delete at that time. */
  markExpiry(id: string, at: number): Promise<void>;
  /** Calls `expire` for each mark that is due, and then drops the mark. */
  sweep(now: number, expire: (id: string) => Promise<void>): Promise<void>;
}
