import type { Flag } from '../proof/proof.ts';

export type { Flag };

/** What a unit's rule says of the committed tree. */
export type Verdict =
  | { kind: 'met'; skipped?: string; flags?: Flag[]; proven?: string[]; landed?: boolean; doubt?: string }
  | Unmet
  /** The agent's honest way out, or anything else that another session cannot mend. */
  | { kind: 'blocked'; why: string; cause?: 'environment' };

export interface Unmet {
  kind: 'unmet';
  why: string;
  /** Set when a command decided it: `missing` if its program could not be run at all. */
  red?: 'failed' | 'missing';
  /** Nothing has been attempted yet, so `why` tells a first session nothing that its job does not. */
  untouched?: boolean;
}
