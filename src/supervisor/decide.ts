import { backoffMs } from '../host/backoff.ts';
import type { Budget, Cause, EndState, EventOf } from '../ledger/run-events.ts';
import type { Flag, Unmet, Verdict } from '../units/verdict.ts';
import { exhausted } from './budget.ts';
import type { Housekeeping } from './housekeeping.ts';
import { ENDINGS } from './state/endings.ts';
import type { History } from './state/history.ts';

/** Besides a rule's verdicts, `land` can be `behind` (cplat must merge, push or wait first), `red` in CI, or `ready` to land. */
export type Finding = Verdict | { kind: 'behind' } | { kind: 'red'; why: string } | { kind: 'ready' };

/** What one call was asked for. It is not carried over to the next. */
export interface Call {
  unit?: string;
  maxRuns?: number;
  /** Sessions that the call has already started, for the specs before this one. */
  earlierRuns?: number;
}

export interface Situation {
  history: History;
  call: Call;
  budget: Budget;
  head: { id: string; tree: string };
  /** The first unit without a checkpoint, and what its rule says now. Undefined once the call has its result. */
  open: { unit: string; finding: Finding } | undefined;
  now: number;
}

export type Decision =
  | { do: 'housekeeping'; job: Housekeeping }
  | { do: 'checkpoint'; unit: string; verdict: Extract<Verdict, { kind: 'met' }> }
  | { do: 'session'; unit: string; shortfall: Unmet }
  | { do: 'wait'; unit: string; until: number; reason: string; advice?: string }
  | { do: 'catch-up' }
  | { do: 'approve' }
  | { do: 'land' }
  /** Its cause takes a look at the worktree and a run of the check, which is the loop's to do. */
  | { do: 'stall'; unit: string; shortfall: Unmet }
  | { do: 'escalate'; unit: string; cause: Cause; reason: string; detail?: string }
  | { do: 'end'; state: EndState; detail?: string }
  /** `--unit` named a later unit than this open one. */
  | { do: 'refuse'; unit: string };

export const STALL_LIMIT = 2;
const MOST_CI_FIXES = 3;
const BACKOFF = { firstMs: 2000, longestMs: 10 * 60_000 };
/** With that back-off, a little over an hour. */
const MOST_SETBACKS = 14;
/** Clocks differ, and a request in the very second of the reset may still be refused. */
const RESET_MARGIN_MS = 1000;

/** The run's whole policy. Pure: the same situation always gives the same decision. */
export function decide(situation: Situation | Housekeeping): Decision {
  if ('do' in situation) return { do: 'housekeeping', job: situation };
  const { history, call, open } = situation;
  const land = history.checkpoints.get('land');
  if (land) return { do: 'end', state: land.landed ? 'landed' : 'built' };
  if (!open) return { do: 'end', state: 'stopped', detail: `${call.unit} is done` };
  const { unit, finding } = open;
  if (history.blocked?.unit === unit && !history.skipped.has(unit))
    return { do: 'escalate', unit, cause: 'decision', reason: `${unit} is blocked: ${history.blocked.why}` };
  if (finding.kind === 'met') return { do: 'checkpoint', unit, verdict: finding };
  if (call.unit !== undefined && call.unit !== unit) return { do: 'refuse', unit };
  if (history.stop === 'due' || (history.stop === 'asked' && (history.setbacks.length > 0 || unit === 'land'))) {
    return { do: 'end', state: 'stopped', detail: 'stopped as asked' };
  }
  // Whoever has said no to this commit is not kept waiting for CI or a merge, nor charged for mending either.
  const declined = history.approval?.commit === situation.head.id && history.approval.verdict !== 'allow';
  if (declined && unit === 'land' && history.command === 'ship') return decideLanding(situation);
  switch (finding.kind) {
    case 'behind':
      return { do: 'catch-up' };
    case 'ready':
      return decideLanding(situation);
    case 'red': {
      const { why } = finding;
      if (history.pr.fixes < MOST_CI_FIXES)
        return decideSession(situation, unit, { kind: 'unmet', why, red: 'failed' });
      const reason = `CI is still red after ${MOST_CI_FIXES} fix sessions`;
      return { do: 'escalate', unit, cause: 'code', reason, detail: why };
    }
    case 'unmet':
      return decideSession(situation, unit, finding);
    case 'blocked':
      if (history.retried.has(unit) && unit !== 'land') {
        return decideSession(situation, unit, {
          kind: 'unmet',
          why: `${finding.why}\nThe operator has seen this, and asks for another try. If you get past it, remove the line that says so.`,
        });
      }
      return { do: 'escalate', unit, cause: finding.cause ?? 'decision', reason: finding.why };
  }
}

function decideSession({ history, call, budget, now }: Situation, unit: string, shortfall: Unmet): Decision {
  if (history.deadEnd) {
    const { happened, remedy } = ENDINGS[history.deadEnd.ending];
    const detail = [history.deadEnd.message, remedy].filter(Boolean).join('\n');
    return { do: 'escalate', unit, cause: 'environment', reason: happened, detail };
  }
  if ((history.stalls.get(unit) ?? 0) >= STALL_LIMIT) return { do: 'stall', unit, shortfall };
  const spent = exhausted(budget, history.spent, unit);
  if (spent) {
    const detail = `To go on, raise it: cplat resume ${history.id} --budget ${spent.raise}`;
    return { do: 'escalate', unit, cause: 'decision', reason: spent.reason, detail };
  }
  if (call.maxRuns !== undefined && (call.earlierRuns ?? 0) + history.sessionsThisCall >= call.maxRuns) {
    return { do: 'end', state: 'stopped', detail: `reached --max-runs ${call.maxRuns}` };
  }
  const setback = history.setbacks.at(-1);
  if (setback && !history.waited) return decideWait(setback, history, unit, now);
  return { do: 'session', unit, shortfall };
}

function decideWait(
  { ending, retryAt, message, limitedModel }: EventOf<'session.ended'>,
  { id, setbacks: { length: inARow } }: History,
  unit: string,
  now: number,
): Decision {
  const what = `${ENDINGS[ending].happened}${limitedModel ? ` on ${limitedModel}` : ''}`;
  if (inARow > MOST_SETBACKS) {
    return { do: 'escalate', unit, cause: 'environment', reason: `${what}, ${inARow} times in a row`, detail: message };
  }
  const backoff = backoffMs(inARow - 1, BACKOFF);
  const until = Math.max(now + backoff, (retryAt ?? 0) + RESET_MARGIN_MS);
  const other = limitedModel?.includes('sonnet') ? 'opus' : 'sonnet';
  const advice = limitedModel && `To go on now: cplat stop ${id} --now; cplat resume ${id} --model ${other}`;
  return { do: 'wait', unit, reason: what, until, advice };
}

export function flagsOf(history: History): Flag[] {
  const outside = history.outside.map(({ unit, changes, ref }) => ({
    kind: 'outside-worktree',
    message: `While ${unit} ran unconfined, ${changes.join('; ')}. ${ref} holds your work as it was.`,
    diff: '',
  }));
  return [...(history.checkpoints.get('verification')?.flags ?? []), ...outside];
}

function decideLanding({ history, head }: Situation): Decision {
  const built: Decision = { do: 'checkpoint', unit: 'land', verdict: { kind: 'met', landed: false } };
  if (history.checkpoints.get('verification')?.tree !== head.tree) {
    return {
      do: 'escalate',
      unit: 'land',
      cause: 'platform',
      reason: 'the tree to land is not the one that was verified',
    };
  }
  if (history.command === 'build') return built;
  const flags = flagsOf(history);
  const answer = history.approval?.commit === head.id ? history.approval : undefined;
  if (answer?.verdict === 'deny') return { do: 'end', state: 'denied' };
  if (answer?.verdict === 'skip') return built;
  // A merge of the base keeps an approval, but a flag that the merge brought has not been seen by anyone.
  if (answer && flags.every(({ message }) => answer.flags.includes(message))) return { do: 'land' };
  return history.options.yes && flags.length === 0 ? { do: 'approve' } : { do: 'end', state: 'waiting' };
}
