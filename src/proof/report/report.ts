import type { Secrets } from '../../host/text/secrets.ts';
import type { Flag, Proof } from '../proof.ts';
import type { Change } from './change.ts';

export interface UnitSpend {
  unit: string;
  title?: string;
  state: 'done' | 'open' | 'skipped';
  /** How long its sessions and gates took. */
  ms: number;
  usd: number;
  sessions: number;
}

/** What a run adds to a proof, or offers in place of one. */
export interface RunDetails {
  verified: boolean;
  /** Why it stopped short, if it did. */
  problem?: string;
  flags: Flag[];
  gates: Proof['gates'];
  /** Shown until there is a proof: the tasks that the plan has for each criterion. */
  criteria: { id: string; text: string; tasks: { id: string; title: string; check?: string; done: boolean }[] }[];
  /** Shown until there is a proof: the tasks that have no check. */
  unchecked: string[];
  notes: string[];
  /** The reviewer's own words. */
  review?: string;
  timeline: UnitSpend[];
  leftOut: Proof['leftOut'];
}

/** All that the terminal report, the Markdown and the page are made from. Every text in it may be an agent's. */
export interface Report {
  /** What was judged: `feature/cart → main`. */
  title: string;
  /** Where a run stands, such as `waiting for approval`. */
  standing?: string;
  /** Absent for a run that has not got that far. */
  proof?: Proof;
  change?: Change;
  run?: RunDetails;
}

/** Done before a report is drawn: a secret that has been escaped or broken over two lines is no longer found. */
export const redacted = (report: Report, secrets: Secrets): Report => secrets.redactAll(report);
