import type { Place } from '../gates/checkouts.ts';
import type { GateRunner } from '../gates/runner.ts';
import type { GateName } from '../host/config/gate-names.ts';
import type { Commit, GitObjects } from '../host/git/objects.ts';
import type { Change } from '../host/git/trees.ts';
import { couldNotRun, describeFailure, type StepResult } from '../host/process/step.ts';
import type { Plan, PlanReading, Task } from './plan/plan.ts';
import { partsIn, type Source, type SourcePlace } from './source/source.ts';
import { taskUnit } from './unit.ts';
import type { Flag, Unmet } from './verdict.ts';

/** Everything that a checkpoint rule may look at. It holds no word of the agent's, only commits and commands. */
export interface Evidence {
  objects: GitObjects;
  head: Commit;
  /** `source` is the spec as it stood when the run began. */
  spec: SourcePlace & { dir: string; source: Source };
  /** The branch before any session. */
  start: string;
  /** Where the branch left the base. */
  origin: string;
  freeze: { commit: string; proven: string[] } | undefined;
  /** `red-tests` was not skipped, so the freeze holds tests, even if their tasks were all done by then. */
  testsFrozen: boolean;
  everProven: ReadonlySet<string>;
  /** The last checkpoint, or a later commit of cplat's own. */
  lastSettled: string;
  derived: ReadonlySet<string>;
  skipped: ReadonlySet<string>;
  gates: Partial<Record<GateName, string>>;
  excused: readonly string[];
  review: { wanted: boolean; begun: boolean };

  isTest(path: string): boolean;
  planAt(commit: string): Promise<PlanReading | undefined>;
  diff(from: string, to: string): Promise<Change[]>;
  /** The newest commit of the base that the branch contains. */
  forkPoint(): Promise<string>;
  /** The branch's own commits, oldest first. */
  commits(): Promise<string[]>;
  /** Where the branch stood before and after each of the unit's sessions. */
  sessionsOf(unit: string): { from: string; to: string }[];
  /** The flags that were raised at a unit's checkpoint. */
  flagsAt(unit: string): Flag[];
  /** The place `probe` only ever holds the freeze's code, so no later build output can make a check pass there. */
  onTree<T>(place: Place, tree: string, work: (runner: GateRunner) => Promise<T>): Promise<T>;
}

export function red(failures: StepResult[], lead: string): Unmet {
  const why = [lead, ...failures.slice(0, 3).map((step) => describeFailure(step))].join('\n');
  return { kind: 'unmet', why, red: failures.some(couldNotRun) ? 'missing' : 'failed' };
}

/** The plan's tasks, without those that the operator skipped. */
export function liveTasks({ skipped }: Pick<Evidence, 'skipped'>, plan: Plan): Task[] {
  return plan.tasks.filter(({ id }) => !skipped.has(taskUnit(id)));
}

/** The spec, its plan and its review: what says that work was done, as against the work. */
export function isPaperwork(spec: SourcePlace & { dir: string }, path: string): boolean {
  return partsIn(spec).some((part) => part.path === path) || path.startsWith(`${spec.dir}/`);
}

/** The task as the plan had it at a commit. */
export async function taskAt({ planAt }: Evidence, commit: string, id: string): Promise<Task | undefined> {
  const reading = await planAt(commit);
  return reading?.ok ? reading.plan.tasks.find((task) => task.id === id) : undefined;
}

/** The words of a command that could be paths in the repository. */
export function pathsNamedIn(command: string): string[] {
  const words = command.match(/'[^']*'|"[^"]*"|[^\s'"=;&|<>()]+/g) ?? [];
  return words.map((word) => word.replace(/^['"]|['"]$/g, '').replace(/^\.\/|::.*$/g, ''));
}
