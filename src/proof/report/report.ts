import type { Flag, Proof } from '../proof.ts';
import type { Change } from './change.ts';

export interface UnitSpend {
  unit: string;
  title?: string;
  state: 'done' | 'open' | 'skipped';
  /** How long its sessions took. */
  ms: number;
  usd: number;
  sessions: number;
}

/** What a run adds to a proof, or offers in place of one. */
export interface RunFacts {
  /** Where it stands, such as `Waiting for approval`. */
  standing: string;
  /** Why it stopped short, if it did. */
  problem?: string;
  flags: Flag[];
  gates: Proof['gates'];
  /** The reviewer's own words. */
  review?: string;
  timeline: UnitSpend[];
  leftOut: Proof['leftOut'];
}

/** All that the terminal report, the Markdown and the page are made from. Every text in it may be an agent's. */
export interface Report {
  /** What was judged: `feature/cart → main`. */
  title: string;
  /** Absent for a run that has not got that far. */
  proof?: Proof;
  change?: Change;
  run?: RunFacts;
}
