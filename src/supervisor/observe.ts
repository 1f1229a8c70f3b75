import { isDeepStrictEqual } from 'node:util';
import type { Commit } from '../host/git/objects.ts';
import type { EventOf } from '../ledger/run-events.ts';
import type { Plan } from '../units/plan/plan.ts';
import { kindOf, unitsOf } from '../units/unit.ts';
import { dueCommit } from './branch/due-commits.ts';
import { hookFinding, isHookDue } from './branch/pre-commit.ts';
import { hasAmendedBase } from './branch/rewritten.ts';
import { budgetFor } from './budget.ts';
import type { Call, Finding, Situation } from './decide.ts';
import type { Housekeeping } from './housekeeping.ts';
import { currentPlan, forkOf, type RunFacts, type RunWith } from './run.ts';
import type { WaitingSession } from './state/gate-log.ts';

export type Judge = (unit: string, head: Commit, session?: WaitingSession) => Promise<Finding>;
export type UnitSituation = Situation & { head: Commit; plan: Plan | undefined };

/**
 * How the run stands. It changes neither the branch nor the run's state: what needs putting right is reported, the
 * most basic thing first, and no unit is judged until there is none.
 */
export async function observe(
  run: RunWith<'config' | 'journal' | 'work' | 'gates'>,
  call: Call,
  judge: Judge,
): Promise<UnitSituation | Housekeeping> {
  const { history, branch, work } = run;
  const head = await branch.tip();
  if (!head || (await work.status()).branch !== branch.name) return { do: 'return-to-branch' };
  if (await hasAmendedBase(run, head)) return { do: 'undo-amend', head };
  const lost = await lostCheckpoints(run, head);
  if (lost.length > 0) return { do: 'record', events: lost };
  const base = await untriedBase(run, head);
  if (base) return { do: 'try-base', commit: base };

  const plan = await currentPlan(run, head);
  const [units, budget] = [unitsOf(plan), budgetFor(run.config, history.options, plan, run.source)];
  if (!isDeepStrictEqual([units, budget], [history.listing?.units, history.listing?.budget]))
    return { do: 'record', events: [{ type: 'units', units, budget }] };

  const first = history.openUnit;
  const skippedMidMerge = first && kindOf(first) === 'task' && history.skipped.has(first) && work.isMerging();
  if (skippedMidMerge && work.owned && (await work.dirtyPaths()).length > 0)
    return { do: 'set-aside', what: `a merge that ${first} left unfinished` };
  const commit = plan && !work.isMerging() && (await dueCommit(run, head, plan));
  if (commit) return { do: 'commit', commit, head };

  const unit = call.unit !== undefined && history.checkpoints.has(call.unit) ? undefined : first;
  const verifying = unit === 'verification';
  if (verifying && (await isHookDue(run, unit, head))) return { do: 'hook', unit, head };
  const refused = verifying ? hookFinding(run, head) : undefined;
  const open = unit === undefined ? undefined : { unit, finding: refused ?? (await judge(unit, head)) };
  const freezing = unit === 'red-tests' && open?.finding.kind === 'met' && open.finding.proven?.length;
  if (freezing && (await isHookDue(run, unit, head))) return { do: 'hook', unit, head };
  return { history, call, budget, head, plan, open, now: Date.now() };
}

async function lostCheckpoints(
  { history, branch, ready }: RunFacts,
  head: Commit,
): Promise<EventOf<'checkpoint.dropped'>[]> {
  if (history.checkpoints.get('land')?.landed) return [];
  const log = await branch.log(ready.origin, head);
  return [...history.checkpoints.values()].flatMap(({ unit, commit, tree }) => {
    // A merge that takes nothing from the base leaves the tree as it was, and yet changes what would land.
    const changed = tree !== head.tree || (commit !== head.id && history.sessions.at(-1)?.started.unit === 'land');
    const outdated = (unit === 'verification' || unit === 'land') && changed;
    if (log.has(commit) && !outdated) return [];
    const reason = log.has(commit) ? 'the branch has changed since' : 'its commit is no longer on the branch';
    return { type: 'checkpoint.dropped', unit, commit, reason };
  });
}

/** `--allow-red` also covers a gate that turned red on the base after the pre-flight, and was merged in. */
async function untriedBase(run: RunFacts, head: Commit): Promise<string | undefined> {
  const { options, checkpoints, baseTried } = run.history;
  if (!options.allowRed || checkpoints.has('verification')) return undefined;
  const fork = await forkOf(run, head);
  return fork === baseTried ? undefined : fork;
}
