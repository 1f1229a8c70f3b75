import type { Benches } from '../gates/runner.ts';
import type { Config } from '../host/config/config.ts';
import type { Commit } from '../host/git/objects.ts';
import type { WorktreeManager } from '../host/git/worktree-manager.ts';
import type { Budget, Cause, EventOf } from '../ledger/run-events.ts';
import { testMatcher } from '../proof/test-files.ts';
import type { Evidence } from '../units/evidence.ts';
import type { Plan } from '../units/plan/plan.ts';
import type { Source } from '../units/source/source.ts';
import { planPath } from '../units/unit.ts';
import type { Branch } from './branch/branch.ts';
import type { Workplace } from './branch/run-worktree.ts';
import { defaultBudget, overrideBudget } from './budget.ts';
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

export interface RunParts {
  config: Config;
  journal: Journal;
  manager: WorktreeManager;
  branch: Branch;
  workplace: Workplace;
  benches: Benches;
  signal: AbortSignal;
  /** Refuses if no session may start on this machine. */
  requireAgent(): Promise<unknown>;
}

/** A run that has passed its pre-flight, with everything that its steps share. */
export interface Run extends RunParts {
  history: History;
  ready: EventOf<'run.ready'>;
  /** The spec as it stood when the run began. */
  source: Source;
  /** The ref that the run lands on. */
  baseRef: string;
}

export function budgetFor(config: Config, asked: Partial<Budget>, plan: Plan | undefined, source: Source): Budget {
  const open = source.items.filter(({ done }) => !done).length;
  return overrideBudget(defaultBudget(plan?.tasks.length ?? 0, open), config.budget, asked);
}

/** The committed plan; while a session has broken it, the last one that was whole. */
export async function currentPlan({ branch, history }: Run, head: Commit): Promise<Plan | undefined> {
  const commits = [head.id, ...(history.checkpoints.has('plan') ? [history.lastSettled, history.freeze?.commit] : [])];
  for (const commit of commits) {
    const reading = commit === undefined ? undefined : await branch.planAt(commit, planPath(history.started.spec.dir));
    if (reading?.ok) return reading.plan;
  }
  return undefined;
}

const matchers = new WeakMap<Run, (path: string) => boolean>();

export function evidenceFor(run: Run, head: Commit, unit: string): Evidence {
  const { history, ready, branch, benches } = run;
  const { spec } = history.started;
  const derived = new Set(ready.derived);
  const reviewWaived = history.skipped.has('verification') || history.reviewInherited;
  const isTest = matchers.get(run) ?? testMatcher(ready.rules.tests);
  matchers.set(run, isTest);
  return {
    objects: branch.objects,
    head,
    spec: { path: spec.path, dir: spec.dir, source: run.source },
    start: ready.commit,
    origin: ready.origin,
    freeze: history.freeze,
    testsFrozen: history.testsFrozen,
    everProven: history.everProven,
    lastSettled: history.lastSettled ?? ready.commit,
    derived,
    skipped: history.skipped,
    gates: ready.rules.gates,
    excused: benches.checkouts.excused,
    review: {
      wanted: ready.rules.review && !reviewWaived,
      begun: history.reviewBegun && !history.skipped.has('verification'),
    },
    isTest,
    planAt: (commit) => branch.planAt(commit, planPath(spec.dir)),
    diff: (from, to) => branch.diff(from, to),
    forkPoint: () => branch.forkPoint(ready.origin, run.baseRef, head),
    commits: async () => [...(await branch.log(ready.origin, head)).keys()],
    sessionsOf: (name) =>
      history.sessionsOf(name).map(({ started, ended }) => ({ from: started.commit, to: ended?.commit ?? head.id })),
    flagsAt: (name) => history.checkpoints.get(name)?.flags ?? [],
    visit: (place, tree, work) =>
      benches.visit({ place, tree, commit: tree === head.tree ? head.id : undefined, unit }, work),
  };
}
