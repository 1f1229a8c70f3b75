import type { Commit } from '../host/git/objects.ts';
import { couldNotRun, describeFailure, type StepResult } from '../host/process/step.ts';
import type { ProofStore } from '../proof/stored.ts';
import type { Project, Subject } from '../proof/subject.ts';
import type { Plan, PlanReading, Task } from './plan/plan.ts';
import { partsIn, type Source, type SourcePlace } from './source/source.ts';
import { taskUnit } from './unit.ts';
import type { Flag, Unmet } from './verdict.ts';

/** Everything that a checkpoint rule may look at. It holds no word of the agent's, only commits and commands. */
export interface Evidence extends Project, Pick<Subject, 'mutants' | 'onProgress'> {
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
  /** The project had no tests, so the gates are those that the run itself has set up. */
  gatesAreNew: boolean;
  excused: readonly string[];
  review: { wanted: boolean; begun: boolean };
  proofs: ProofStore;

  /** Equal for two trees that differ only in the spec, the plan and the review. */
  codeOf(tree: string): Promise<string>;
  checkpointOf(unit: string): string | undefined;
  planAt(commit: string): Promise<PlanReading | undefined>;
  /** The newest commit of the base that the branch contains. */
  forkPoint(): Promise<string>;
  /** The branch's own commits, oldest first. */
  commits(): Promise<string[]>;
  /** Where the branch stood before and after each of the unit's sessions. */
  sessionsOf(unit: string): { from: string; to: string }[];
  /** The start of the reason for which the unit's last session was last turned down. */
  lastHold(unit: string): string | undefined;
  /** The flags that were raised at a unit's checkpoint. */
  flagsAt(unit: string): Flag[];
}

export async function baseOf({ objects, forkPoint }: Evidence): Promise<Commit> {
  const fork = await forkPoint();
  const base = await objects.commit(fork);
  if (!base) throw new Error(`the commit ${fork}, at which the branch left the base, is gone`);
  return base;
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

/** The plan's tasks at a commit; none where it has no valid plan. */
export async function tasksAt({ planAt }: Evidence, commit: string): Promise<Task[]> {
  const reading = await planAt(commit);
  return reading?.ok ? reading.plan.tasks : [];
}

export async function taskAt(evidence: Evidence, commit: string, id: string): Promise<Task | undefined> {
  return (await tasksAt(evidence, commit)).find((task) => task.id === id);
}

/** The words of a command that could be paths in the repository. */
export function pathsNamedIn(command: string): string[] {
  const words = command.match(/'[^']*'|"[^"]*"|[^\s'"=;&|<>()]+/g) ?? [];
  return words.map((word) => word.replace(/^['"]|['"]$/g, '').replace(/^\.\/|::.*$/g, ''));
}
