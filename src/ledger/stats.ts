import type { LedgerEntry } from './entry.ts';
import { sumTokens, type Tokens } from './tokens.ts';

interface UnitCost {
  run: string;
  unit: string;
  usd: number;
  sessions: number;
}

/** What `ledger stats --json` prints. A ratio is null when there is nothing to divide by. */
export interface Stats {
  runs: number;
  /** By how each run last ended; `unfinished` is running, or was killed. */
  states: Record<string, number>;
  /** Landed or built, of all runs. */
  finishRate: number | null;
  spentUsd: number;
  tokens: Tokens;
  /** What a landed run cost, on average. */
  usdPerLandedRun: number | null;
  notLandedUsd: number;
  notLandedShare: number | null;
  escalations: Record<string, number>;
  costliestUnits: UnitCost[];
  /** More runs were open at once than are held in memory, so some were counted in two parts. */
  approximate: boolean;
}

interface Tally {
  /** Tells a run from an earlier one of the same id. */
  serial: number;
  counted: boolean;
  state: string;
  usd: number;
  /** What a session with no end yet has spent. */
  pendingUsd: number;
}

const STATES = ['landed', 'built', 'waiting', 'stopped', 'escalated', 'denied', 'unfinished'];
const CAUSES = ['code', 'decision', 'environment', 'platform', 'unknown'];
const COUNTED = new Set(['run.started', 'run.resumed', 'run.ended', 'session.spend', 'session.ended', 'escalated']);
const COSTLIEST = 5;
/** Far more than are ever in flight together. The ones heard from longest ago make room. */
const MOST_HELD = 10_000;

/** Anything that is not in the list counts as its last word. */
const oneOf = (words: string[], word: unknown): string => words.find((known) => known === word) ?? `${words.at(-1)}`;
const zeroes = (words: string[]): Record<string, number> => Object.fromEntries(words.map((word) => [word, 0]));
const ratio = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);

/** A map that holds its most recently used values, and hands the others to `settle`. */
class Recent<T> {
  overflowed = false;
  #young = new Map<string, T>();
  #old = new Map<string, T>();

  constructor(readonly settle: (value: T) => void) {}

  /** Finds the key's value, and replaces it with what `next` returns. */
  update(key: string, next: (value: T | undefined) => T): T {
    const value = next(this.#young.get(key) ?? this.#old.get(key));
    this.#old.delete(key);
    if (this.#young.size >= MOST_HELD / 2 && !this.#young.has(key)) {
      this.overflowed ||= this.#old.size > 0;
      this.#old.forEach(this.settle);
      [this.#old, this.#young] = [this.#young, new Map()];
    }
    this.#young.set(key, value);
    return value;
  }

  settleAll(): void {
    this.#old.forEach(this.settle);
    this.#young.forEach(this.settle);
  }
}

/**
 * Adds up the supervised runs that began at `since` or later, in bounded memory. Fields are checked by hand, as the
 * envelope is: there may be a million entries, and one that lacks a field still counts for the rest.
 */
export function statsOf(entries: Iterable<LedgerEntry>, since?: number): Stats {
  const [states, escalations] = [zeroes(STATES), zeroes(CAUSES)];
  let tokens = sumTokens([]);
  let costliestUnits: UnitCost[] = [];
  let [serial, runs, spentUsd, landedUsd, approximate] = [0, 0, 0, 0, false];

  const tallies = new Recent<Tally>(({ counted, state, usd, pendingUsd }) => {
    if (!counted) return;
    runs++;
    states[state] = (states[state] ?? 0) + 1;
    spentUsd += usd + pendingUsd;
    if (state === 'landed') landedUsd += usd + pendingUsd;
  });
  const units = new Recent<UnitCost>((cost) => {
    if (cost.usd <= (costliestUnits[COSTLIEST - 1]?.usd ?? 0)) return;
    costliestUnits = [...costliestUnits, cost].sort((a, b) => b.usd - a.usd).slice(0, COSTLIEST);
  });

  for (const entry of entries) {
    const { run, type, unit } = entry;
    if (!COUNTED.has(type)) continue;
    const tally = tallies.update(run, (known) => {
      if (known && (type !== 'run.started' || entry.fromQueue)) return known;
      if (known) tallies.settle(known);
      else approximate ||= tallies.overflowed && type !== 'run.started';
      const counted = since === undefined || Date.parse(entry.at) >= since;
      return { serial: serial++, counted, state: 'unfinished', usd: 0, pendingUsd: 0 };
    });
    if (!tally.counted) continue;
    const usd = typeof entry.usd === 'number' ? entry.usd : 0;
    if (type === 'run.resumed') tally.state = 'unfinished';
    if (type === 'run.ended') tally.state = oneOf(STATES, entry.state);
    if (type === 'session.spend') tally.pendingUsd = usd;
    if (type === 'escalated') {
      const cause = oneOf(CAUSES, entry.cause);
      escalations[cause] = (escalations[cause] ?? 0) + 1;
    }
    if (type !== 'session.ended') continue;
    tally.usd += usd;
    tally.pendingUsd = 0;
    if (entry.tokens) tokens = sumTokens([tokens, entry.tokens]);
    if (typeof unit !== 'string') continue;
    const cost = units.update(`${tally.serial} ${unit}`, (known) => known ?? { run, unit, usd: 0, sessions: 0 });
    cost.usd += usd;
    cost.sessions++;
  }
  tallies.settleAll();
  units.settleAll();

  const { landed = 0, built = 0 } = states;
  const notLandedUsd = Math.max(0, spentUsd - landedUsd);
  return {
    runs,
    states,
    finishRate: ratio(landed + built, runs),
    spentUsd,
    tokens,
    usdPerLandedRun: ratio(landedUsd, landed),
    notLandedUsd,
    notLandedShare: ratio(notLandedUsd, spentUsd),
    escalations,
    costliestUnits,
    approximate,
  };
}
