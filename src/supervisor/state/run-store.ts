import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../host/errors.ts';
import { parseJson, readText, replaceFile } from '../../host/files/files.ts';
import type { Repository } from '../../host/git/repository.ts';
import { lockHolder } from '../../host/process/lock.ts';
import type { LedgerEntry } from '../../ledger/entry.ts';
import { FlatLedger, type LedgerOptions } from '../../ledger/flat-ledger.ts';
import { ledgerPathIn } from '../../ledger/location.ts';
import { selectLast } from '../../ledger/query.ts';
import { runEventSchema, type StampedEvent } from '../../ledger/run-events.ts';
import { shipStatePath } from '../../units/ship-state.ts';
import { History } from './history.ts';
import { noSuchRun, runCalled } from './run-names.ts';

export const SUPERVISOR_LOCK = 'supervisor';
/** Held as well as the supervisor's lock while the operator is in the run's worktree. */
export const OPEN_LOCK = 'open';

/** What the supervisor is doing this moment, for other terminals to show. */
const liveSchema = z.object({
  unit: z.string().optional(),
  activity: z.string(),
  session: z.string().optional(),
  usd: z.number().optional(),
  durationMs: z.number().optional(),
});
export type Live = z.infer<typeof liveSchema>;

export function asRunEvent(entry: LedgerEntry): StampedEvent | undefined {
  // Listing what is wrong with an entry costs many times more than seeing that it is.
  return z.validate(runEventSchema, entry) ? (entry as LedgerEntry & StampedEvent) : undefined;
}

/** Where a repository's runs are kept: the ledger, and a folder of locks and logs for each run. */
export class RunStore {
  readonly ledger: FlatLedger;

  constructor(
    readonly repository: Repository,
    options?: LedgerOptions,
  ) {
    this.ledger = new FlatLedger(ledgerPathIn(repository.stateDir), options);
  }

  dirOf(id: string): string {
    return join(this.repository.stateDir, 'runs', id);
  }

  transcriptPath(id: string, session: string): string {
    return join(this.dirOf(id), `${session}.jsonl`);
  }

  supervisorPid(id: string): number | undefined {
    return lockHolder(this.dirOf(id), SUPERVISOR_LOCK);
  }

  /** The pid of a `cplat open` on the run. */
  openedBy(id: string): number | undefined {
    return lockHolder(this.dirOf(id), OPEN_LOCK);
  }

  /** The command may be typed in the run's own worktree, whose cplat.yaml and scripts are the agent's to edit. */
  operatorsRoot({ started }: History): string {
    return existsSync(started.root) ? started.root : this.repository.root;
  }

  readLive(id: string): Live | undefined {
    return liveSchema.safeParse(parseJson(readText(join(this.dirOf(id), 'live.json')))).data;
  }

  writeLive(id: string, live: Live): void {
    replaceFile(join(this.dirOf(id), 'live.json'), JSON.stringify(live));
  }

  /** The run's history since it was last started afresh. */
  load(id: string): History | undefined {
    return historyOf(id, eventsSinceStart(this.ledger.readBackward({ run: id })));
  }

  /** The id that `name` means: a run's id, its number or its slug; the latest run when left out. */
  resolve(name?: string): string {
    const id = runCalled(this.ledger, name);
    if (id !== undefined) return id;
    if (name === undefined && existsSync(shipStatePath(this.repository.gitDir))) {
      throw new Refusal(
        'There is no run here yet, only a ship state from 5.5.\nIf it is in flight, continue it: cplat resume',
      );
    }
    const [task] = selectLast(this.ledger, { run: name, types: ['pipeline'] }, 1);
    if (task) {
      throw new Refusal(
        `${task.run} is a one-shot task, and not a run of a spec.\nSee how it went: cplat ledger ${task.run}`,
      );
    }
    throw noSuchRun(name);
  }

  find(name?: string): History {
    const history = this.load(this.resolve(name));
    if (!history) throw noSuchRun(name);
    return history;
  }
}

/** One run's events, oldest first, back to its latest start. `earlier` are those before the entries given. */
export function eventsSinceStart(newestFirst: Iterable<LedgerEntry>, earlier: StampedEvent[] = []): StampedEvent[] {
  const events: StampedEvent[] = [];
  for (const entry of newestFirst) {
    const event = asRunEvent(entry);
    if (event) events.push(event);
    if (event?.type === 'run.started') return events.reverse();
  }
  return earlier.concat(events.reverse());
}

export function historyOf(id: string, [started, ...later]: StampedEvent[]): History | undefined {
  if (started?.type !== 'run.started') return undefined;
  const history = new History(id, started, started.at);
  for (const event of later) history.apply(event);
  return history;
}
