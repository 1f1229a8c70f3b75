import type { LedgerEntry } from '../../ledger/entry.ts';
import { recall } from '../../ledger/recall.ts';
import type { StampedEvent } from '../../ledger/run-events.ts';
import { asRunEvent, historyOf, type RunStore } from './run-store.ts';
import { recallStanding, type Standing, standingOf } from './status.ts';

interface Survey {
  /** Runs by their latest start or resumption, newest first. */
  order: Set<string>;
  standings: Map<string, Standing>;
  /** Events, newest first, of runs whose start was not among the entries. */
  unstarted: Map<string, StampedEvent[]>;
}

function survey(newestFirst: Iterable<LedgerEntry>, only?: ReadonlySet<string>): Survey {
  const { order, standings, unstarted }: Survey = { order: new Set(), standings: new Map(), unstarted: new Map() };
  for (const entry of newestFirst) {
    const { run } = entry;
    const event = standings.has(run) || only?.has(run) === false ? undefined : asRunEvent(entry);
    if (!event) continue;
    if (event.type === 'run.started' || event.type === 'run.resumed') order.add(run);
    const events = unstarted.get(run) ?? [];
    events.push(event);
    unstarted.set(run, events);
    const history = event.type === 'run.started' && historyOf(run, events.reverse());
    if (!history) continue;
    standings.set(run, standingOf(history));
    unstarted.delete(run);
  }
  return { order, standings, unstarted };
}

/** Of the runs named, from one pass over the ledger. */
export function standingsOf({ ledger }: RunStore, runs: ReadonlySet<string>): Standing[] {
  return [...survey(ledger.readBackward(), runs).standings.values()];
}

/** The one last started or resumed first. In a long ledger, only runs with entries since the last call are read again. */
export function everyStanding(store: RunStore): Standing[] {
  // Not a bare list, which the index would drop when it is long: this one is always much shorter than the ledger.
  return recall<{ runs: Standing[] }>(store.ledger, 'every run', {}, (newestFirst, earlier) => {
    const { order, standings, unstarted } = survey(newestFirst);
    for (const kept of earlier?.runs ?? []) {
      const { run } = kept.status;
      order.add(run);
      if (!standings.has(run)) standings.set(run, (unstarted.has(run) && recallStanding(store, run)) || kept);
    }
    return { runs: [...order].flatMap((run) => standings.get(run) ?? []) };
  }).runs;
}
