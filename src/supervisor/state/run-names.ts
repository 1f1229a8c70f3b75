import * as z from 'zod';
import { Refusal } from '../../host/errors.ts';
import type { LedgerEntry } from '../../ledger/entry.ts';
import type { FlatLedger } from '../../ledger/flat-ledger.ts';
import { recall } from '../../ledger/recall.ts';
import { runEventSchema } from '../../ledger/run-events.ts';

const MOST_MATCHES = 10;

function opensCall(entry: LedgerEntry): boolean {
  return (entry.type === 'run.started' || entry.type === 'run.resumed') && z.validate(runEventSchema, entry);
}

/** The id that `name` means: a run's id, its number or its slug. Left out, it is the run last started or resumed. */
export function runCalled(ledger: FlatLedger, name?: string): string | undefined {
  const key = name === undefined ? 'latest' : `called ${name}`;
  const matches = recall<string[]>(ledger, key, { typePrefix: 'run.' }, (newestFirst, earlier = []) => {
    const found = new Set(earlier);
    for (const entry of newestFirst) {
      const certain = name === undefined || entry.run === name;
      if (certain && opensCall(entry)) return [entry.run];
      if (!certain && found.size < MOST_MATCHES && isShortFor(name, entry.run) && opensCall(entry))
        found.add(entry.run);
    }
    return name !== undefined && found.has(name) ? [name] : [...found];
  });
  if (matches.length > 1) throw new Refusal(`"${name}" could mean ${matches.join(' or ')}. Type the whole id.`);
  return matches[0];
}

export function noSuchRun(name: string | undefined): Refusal {
  return new Refusal(
    name === undefined
      ? 'There is no run in this repository yet.\nStart one: cplat ship <spec>'
      : `There is no run called "${name}".\nList them: cplat status --all`,
  );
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
