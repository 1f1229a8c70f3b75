import { oneLine } from '../../host/text/text.ts';
import type { Evidence } from '../evidence.ts';
import type { Unmet } from '../verdict.ts';

/**
 * For what the agent may well mend, and a person can judge if it stays: then the proof flags it. It is said once, to the
 * session at work, or else to the next.
 */
export function sendBack(evidence: Evidence, unit: string, why: string | undefined): Unmet | undefined {
  if (why === undefined || evidence.sessionsOf(unit).length > 1) return undefined;
  return evidence.lastHold(unit)?.startsWith(oneLine(why).slice(0, 80)) ? undefined : { kind: 'unmet', why };
}
