import type { Config } from '../host/config/config.ts';
import type { Commit } from '../host/git/objects.ts';
import type { Repository } from '../host/git/repository.ts';
import type { Cause, EventOf } from '../ledger/run-events.ts';
import type { TestedGates } from '../proof/running/test-runner.ts';
import type { Plan } from '../units/plan/plan.ts';
import type { Source } from '../units/source/source.ts';
import { planPath } from '../units/unit.ts';
import type { Branch } from './branch/branch.ts';
import type { RunWorktree } from './branch/run-worktree.ts';
import type { History } from './state/history.ts';
import type { Journal } from './state/journal.ts';

/** Ends the run as escalated, from wherever a step finds that it cannot go on. */
export class Escalation extends Error {
  constructor(
    override readonly cause: Cause,
    reason: string,
    readonly detail?: string,
  ) {
    super(reason);
  }
}

/** What can be read of a run that has passed its pre-flight. A function that takes only this changes nothing. */
export interface RunFacts {
  readonly history: History;
  readonly ready: EventOf<'run.ready'>;
  /** The spec as it stood when the run began. */
  readonly source: Source;
  readonly branch: Branch;
  /** The ref that the run lands on. */
  readonly baseRef: string;
}

/** What a run acts with. A function picks those that it needs. */
export interface RunTools {
  readonly config: Config;
  readonly repository: Repository;
  readonly journal: Journal;
  readonly work: RunWorktree;
  readonly gates: TestedGates;
  readonly signal: AbortSignal;
}

/** The facts, and the tools named. */
export type RunWith<Tool extends keyof RunTools> = RunFacts & Pick<RunTools, Tool>;
export type Run = RunFacts & RunTools;

/** The newest commit of the base that `head` contains. */
export function forkOf({ branch, ready, baseRef }: RunFacts, head: Commit): Promise<string> {
  return branch.forkPoint(ready.origin, baseRef, head);
}

/** The committed plan; while a session has broken it, the last one that was whole. */
export async function currentPlan({ branch, history }: RunFacts, head: Commit): Promise<Plan | undefined> {
  const commits = [head.id, ...(history.checkpoints.has('plan') ? [history.lastSettled, history.freeze?.commit] : [])];
  for (const commit of commits) {
    const reading = commit === undefined ? undefined : await branch.planAt(commit, planPath(history.started.spec.dir));
    if (reading?.ok) return reading.plan;
  }
  return undefined;
}
