import { join } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../host/errors.js';
import { parseJson, readText, replaceFile } from '../host/files.js';
import type { Repository } from '../host/git/repository.js';
import { lockHolder } from '../host/lock.js';
import type { LedgerEntry } from '../ledger/entry.js';
import { FlatLedger, type LedgerOptions } from '../ledger/flat-ledger.js';
import { ledgerPathIn } from '../ledger/location.js';
import { runEventSchema, type StampedEvent } from '../ledger/run-events.js';
import { History } from './history.js';

export const SUPERVISOR_LOCK = 'supervisor';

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
  const { data } = runEventSchema.safeParse(entry);
  return data && { ...data, at: entry.at };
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

  readLive(id: string): Live | undefined {
    return liveSchema.safeParse(parseJson(readText(join(this.dirOf(id), 'live.json')))).data;
  }

  writeLive(id: string, live: Live): void {
    replaceFile(join(this.dirOf(id), 'live.json'), JSON.stringify(live));
  }

  /** The run's history since it was last started afresh. */
  load(id: string): History | undefined {
    const later: StampedEvent[] = [];
    for (const entry of this.ledger.readBackward({ run: id })) {
      const event = asRunEvent(entry);
      if (event?.type === 'run.started') {
        const history = new History(id, event, event.at);
        for (const next of later.reverse()) history.apply(next);
        return history;
      }
      if (event) later.push(event);
    }
    return undefined;
  }

  /** Run ids, the one most recently started or resumed first. */
  *ids(): Generator<string> {
    const seen = new Set<string>();
    for (const entry of this.ledger.readBackward({ typePrefix: 'run.' })) {
      if (seen.has(entry.run) || entry.type === 'run.ended' || !asRunEvent(entry)) continue;
      seen.add(entry.run);
      yield entry.run;
    }
  }

  /** The run that `name` means: its id, its number or its slug; the latest when left out. */
  find(name?: string): History {
    const exact = name === undefined ? undefined : this.load(name);
    if (exact) return exact;
    const matches: string[] = [];
    for (const id of this.ids()) {
      if (name === undefined || isShortFor(name, id)) matches.push(id);
      if (name === undefined) break;
    }
    if (matches.length > 1) throw new Refusal(`"${name}" could mean ${matches.join(' or ')}. Type the whole id.`);
    const history = matches[0] === undefined ? undefined : this.load(matches[0]);
    if (history) return history;
    throw new Refusal(
      name === undefined
        ? 'There is no run in this repository yet.\nStart one: cplat ship <spec>'
        : `There is no run called "${name}".\nList them: cplat status --all`,
    );
  }
}

function isShortFor(name: string, id: string): boolean {
  const [, number, slug = id] = /^(\d+)-(.+)$/.exec(id) ?? [];
  const typed = name.toLowerCase();
  return (
    typed === id.toLowerCase() ||
    typed === slug.toLowerCase() ||
    (/^\d+$/.test(name) && Number(name) === Number(number))
  );
}
