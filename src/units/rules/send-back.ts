import type { Evidence } from '../evidence.ts';
import type { Unmet } from '../verdict.ts';

/** For what another session may well mend, and a person can judge if it stays: then the proof flags it. */
export function sendBack(evidence: Evidence, unit: string, why: string | undefined): Unmet | undefined {
  return why !== undefined && evidence.sessionsOf(unit).length < 2 ? { kind: 'unmet', why } : undefined;
}
