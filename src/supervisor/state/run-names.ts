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

/** The id that `name` means: a run's id, number or slug, or the start of one. Left out, the run last started or resumed. */
export function runCalled(ledger: FlatLedger, name?: string): string | undefined {
  const key = name === undefined ? 'latest' : `named ${name}`;
  const distanceTo = (id: string): number => (name === undefined ? 0 : distance(name, id));
  const matches = recall<string[]>(ledger, key, { typePrefix: 'run.' }, (newestFirst, earlier = []) => {
    let found = earlier;
    for (const entry of newestFirst) {
      const far = distanceTo(entry.run);
      const best = found[0] === undefined ? Number.MAX_VALUE : distanceTo(found[0]);
      const isNews =
        far === 0 || far < best || (far === best && found.length < MOST_MATCHES && !found.includes(entry.run));
      if (!isNews || !opensCall(entry)) continue;
      if (far === 0) return [entry.run];
      found = far < best ? [entry.run] : [...found, entry.run];
    }
    return found;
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

/** How well `name` fits the id, from 0 for the id itself. A name means the runs that it fits best. */
function distance(name: string, id: string): number {
  const [, number, slug = id] = /^(\d+)-(.+)$/.exec(id) ?? [];
  const [typed, whole, words] = [name.toLowerCase(), id.toLowerCase(), slug.toLowerCase()];
  const fits = [
    name === id,
    typed === whole || typed === words || (/^\d+$/.test(name) && Number(name) === Number(number)),
    whole.startsWith(typed),
    words.startsWith(typed),
  ];
  return name !== '' && fits.includes(true) ? fits.indexOf(true) : Number.POSITIVE_INFINITY;
}
