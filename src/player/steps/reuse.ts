// What a job that is played again takes from its record, and what it must do anew.
import type { Plan } from '../definition/plan.ts';
import { isCall, isOutside, isWrite, readsWorkspace, type Step, writesWorkspace } from '../definition/step.ts';
import type { Job, StepResult } from '../job.ts';
import { callOf, toolUsesIn } from '../model/tools.ts';
import type { Outcome } from './outcome.ts';

/** How a step or a tool call ended on an earlier delivery. */
export interface Earlier {
  result: StepResult;
  outcome: Outcome;
}

export type Treatment =
  | { kind: 'run' }
  /** To `repeat` is to run it for its files, or to see whether it gives the same. */
  | ({ kind: 'reuse' | 'repeat' /** The workspace has been rebuilt up to here. */; hasItsFiles?: boolean } & Earlier)
  | { kind: 'stuck'; error: string };

export interface Reuse {
  /** By the id of a step or a tool call. What is not here runs. */
  treatments: Map<string, Treatment>;
  /** The steps and tool calls that may really run. */
  toRun: Step[];
  /** Whether the files that were kept at an approval are needed. */
  restoresFiles: boolean;
  /** The steps and tool calls that an earlier delivery finished, in order. */
  finished: Step[];
}

const STUCK =
  'a later step needs its files, which are gone, and to run it again could repeat a write. If it only reads from outside, set "repeatable: true" in its block.yaml';

function earlierOf(step: Step, { steps, calls = [], recording }: Job): Earlier | undefined {
  const { id } = step;
  const result = (isCall(step) ? calls : steps).find((it) => it.id === id);
  if (!result || !recording) return undefined;
  if (Object.hasOwn(recording.steps, id)) return { result, outcome: { exitCode: 0, output: recording.steps[id] } };
  const error = isCall(step) ? recording.errors?.[id] : undefined;
  return error === undefined ? undefined : { result, outcome: { exitCode: result.exitCode, error } };
}

/** The steps in order, each agent after the calls that it has finished. */
function withCalls({ steps, definition }: Plan, job: Job): Step[] {
  return steps.flatMap((step) => {
    const replies = (step.kind === 'agent' && job.recording?.replies?.[step.id]) || [];
    const calls = replies.flatMap(toolUsesIn).map((use, index) => callOf(step, index + 1, use, definition.scope).step);
    return [...calls.filter((call) => earlierOf(call, job)), step];
  });
}

/**
 * A finished step keeps its recorded output, so that what follows agrees with what was already written. It runs again
 * only if its files are needed later and that is harmless, or if it stays inside and a replay is to compare its output.
 */
export function reuseFor(plan: Plan, job: Job, isReplay: boolean): Reuse {
  const reuse: Reuse = { treatments: new Map(), toRun: [], restoresFiles: false, finished: [] };
  const last = job.steps.at(-1);
  // To try a failed assertion again is to ask its step again: a test may pass this time.
  const failed = isReplay || last?.outputHash ? undefined : plan.steps.find(({ id }) => id === last?.id)?.assertion;
  const doubted = failed?.path[0] === 'steps' && !last?.skipped ? failed.path[1] : undefined;
  let filesAreNeeded = doubted !== undefined;
  let isApproved = false;

  const all = withCalls(plan, job);
  const leftFiles = (step: Step): boolean => {
    const result = earlierOf(step, job)?.result;
    return writesWorkspace(step) && !result?.leftNoFiles && result?.exitCode !== null;
  };
  const isApproval = (step: Step): boolean => step.kind === 'approval' && earlierOf(step, job) !== undefined;
  // Since the last approval, whose files are restored and not built.
  const isAfterBuild = (step: Step): boolean =>
    all.slice(0, all.indexOf(step)).findLast((it) => isApproval(it) || (it.block.runsAnything && leftFiles(it)))
      ?.kind === 'block';

  const treatmentOf = (step: Step): Treatment => {
    const earlier = earlierOf(step, job);
    if (!earlier) return { kind: 'run' };
    const { result } = earlier;
    if (step.id === doubted && step.kind === 'block' && !isWrite(step) && !isApproved)
      return { kind: 'repeat', ...earlier };
    const hasItsFiles = filesAreNeeded && !isReplay;
    // A program may build something else the second time and print the same, so what looked at its files looks again.
    const looksAgain =
      hasItsFiles &&
      isAfterBuild(step) &&
      readsWorkspace(step) &&
      step.kind === 'block' &&
      (!isOutside(step) || result.usedNoHost || (step.block.own && step.block.repeatable));
    const isCompared = isReplay && !isOutside(step);
    if (!(filesAreNeeded && leftFiles(step)) && !looksAgain && !isCompared)
      return { kind: 'reuse', ...earlier, hasItsFiles };
    if (isWrite(step)) return { kind: 'stuck', error: STUCK };
    return { kind: 'repeat', ...earlier };
  };

  for (const step of all.toReversed()) {
    const treatment = treatmentOf(step);
    reuse.treatments.set(step.id, treatment);
    const runs = treatment.kind === 'run' || treatment.kind === 'repeat';
    const wasSkipped = job.steps.some(({ id, skipped }) => id === step.id && skipped);
    // A replay ends where a skipped step would run, and so does nothing outside that the job did not.
    if (runs && !((isReplay || isApproved) && wasSkipped)) {
      reuse.toRun.unshift(step);
      filesAreNeeded ||= readsWorkspace(step);
    }
    if (treatment.kind !== 'run') reuse.finished.unshift(step);
    const isAnswered = step.kind === 'approval' && (!runs || (job.approval?.step === step.id && job.approval.by));
    if (isReplay || !isAnswered || isApproved) continue;
    // What was approved stands: its files were kept, and nothing before it runs again.
    isApproved = true;
    reuse.restoresFiles = filesAreNeeded && job.recording?.files?.step === step.id;
    filesAreNeeded = false;
  }
  return reuse;
}
