import type { StepResult } from '../../host/process/step.ts';
import type { Subject } from '../subject.ts';
import { failsAsBefore, type TestRun, wasReached } from './runs.ts';

export interface HeadRuns {
  /** The gates and checks that fail, without those that may. */
  failures: StepResult[];
  excused: StepResult[];
  /** The test gate on the head, and on the base. */
  gate: TestRun | undefined;
  onBase: TestRun | undefined;
  checks: Map<string, TestRun>;
}

type Needs = Pick<Subject, 'onTree' | 'gates' | 'base' | 'head' | 'excused' | 'parts'>;

export function runOnBase({ onTree, gates: { test }, base }: Omit<Needs, 'head' | 'excused' | 'parts'>) {
  return test === undefined ? undefined : onTree('probe', base.tree, (runner) => runner.tests(test, { rerun: true }));
}

/** Whether a failed gate was red on the base in the same way. Where tests have names, only those that were red may be. */
function isExcused(excused: readonly string[], step: StepResult | TestRun, onBase: TestRun | undefined): boolean {
  if (!excused.includes(step.name)) return false;
  if (!('results' in step) || !onBase) return true;
  return onBase.results.kind === 'named' ? failsAsBefore(onBase, step) : !onBase.passed;
}

/** Runs the gates and the checks in a fresh checkout, which has no uncommitted or ignored files. */
export async function runOnHead(subject: Needs): Promise<HeadRuns> {
  const { gates, excused, parts } = subject;
  const onBase = await runOnBase(subject);
  return subject.onTree('fresh', subject.head.tree, async (runner) => {
    const failed: StepResult[] = [];
    const runs: HeadRuns = { failures: [], excused: [], gate: undefined, onBase, checks: new Map() };
    const note = (step: StepResult): void => {
      if (step.passed || failed.some(({ name }) => name === step.name)) return;
      failed.push(step);
      (isExcused(excused, step, onBase) ? runs.excused : runs.failures).push(step);
    };
    for (const name of ['build', 'lint'] as const) for (const step of await runner.gates([name])) note(step);
    if (!runs.failures.every(wasReached)) return runs;
    runs.gate = gates.test === undefined ? undefined : await runner.tests(gates.test, { rerun: true });
    if (runs.gate) note(runs.gate);
    for (const { check } of parts) {
      if (check === undefined || runs.failures.length > 0) continue;
      const run = await runner.tests(check, { rerun: true });
      runs.checks.set(check, run);
      note(run);
    }
    return runs;
  });
}
