import { MODEL_CALL } from './blocks/catalog.ts';
import type { JsonObject } from './definition/format.ts';
import type { Step } from './definition/plan.ts';
import { placesOf, reachesOutside, WORKSPACE } from './definition/scope.ts';
import type { Job, StepResult } from './job.ts';

/** What to do about one step, given an earlier run of the job. */
export type Course =
  | { kind: 'run'; pin?: JsonObject }
  | { kind: 'feed'; result: StepResult; output: unknown }
  | { kind: 'stuck'; error: string };

export function isOutside({ block, scope }: Step): boolean {
  return block.id === MODEL_CALL || reachesOutside(scope);
}

/**
 * A finished step is fed its recorded output, so that what follows agrees with what was already written. It runs again
 * only if its files are needed later and that is harmless, or if it stays inside and a replay is to compare its output.
 */
export function coursesFor(steps: Step[], earlier: Pick<Job, 'steps' | 'recording'>, isReplay: boolean): Course[] {
  const recorded = earlier.recording?.steps ?? {};
  let filesAreNeeded = false;
  const courseOf = (step: Step): Course => {
    const result = earlier.steps.find(({ id }) => id === step.id);
    if (!result || !Object.hasOwn(recorded, step.id) || (isReplay && !isOutside(step))) return { kind: 'run' };
    const output = recorded[step.id];
    if (!filesAreNeeded || !step.scope.filesystem.write.includes(WORKSPACE)) return { kind: 'feed', result, output };
    if (step.block.repeatable || !isOutside(step)) return { kind: 'run', pin: step.block.pin?.(output as JsonObject) };
    const error =
      'a later step needs its files, which are gone, and to run it again could repeat a write. If it only reads from outside, set "repeatable: true" in its block.yaml';
    return { kind: 'stuck', error };
  };
  const backwards = steps.toReversed().map((step) => {
    const course = courseOf(step);
    // file-template writes files and reads none.
    filesAreNeeded ||= course.kind === 'run' && Boolean(step.block.own) && placesOf(step.scope).includes(WORKSPACE);
    return course;
  });
  return backwards.reverse();
}
