import type { StepResult } from '../../host/process/step.ts';
import type { TestResult, TestResults } from '../results/index.ts';

/** A command that runs tests; or the `setup` or `build` that kept it from running, as `name` tells. */
export interface TestRun extends StepResult {
  results: TestResults;
}

export function testsOf(run: TestRun | undefined): TestResult[] {
  return run?.results.kind === 'named' ? run.results.tests : [];
}

export function passedIn(run: TestRun | undefined): TestResult[] {
  return testsOf(run).filter(({ status }) => status === 'passed');
}

export function idsOf(tests: TestResult[]): Set<string> {
  return new Set(tests.map(({ id }) => id));
}

/** Whether the command itself ran, as against failing in `setup` or the build. */
export function wasReached({ name }: StepResult): boolean {
  return name !== 'setup' && name !== 'build';
}

/** The tests that fail in `now` and did not in `before`. */
export function newFailures(before: TestRun | undefined, now: TestRun): TestResult[] {
  const known = idsOf(testsOf(before).filter(({ status }) => status === 'failed'));
  return testsOf(now).filter(({ id, status }) => status === 'failed' && !known.has(id));
}

/** Whether a run that exits non-zero does so for nothing but what was wrong in `before` already. */
export function failsAsBefore(before: TestRun | undefined, now: TestRun): boolean {
  return before?.passed === false && failsNoMore(before, now);
}

export function failsNoMore(before: TestRun, now: TestRun): boolean {
  if (before.results.kind !== 'named' || now.results.kind !== 'named' || now.timedOut) return false;
  const wereBroken = new Set(before.results.broken.map(({ file }) => file));
  return newFailures(before, now).length === 0 && now.results.broken.every(({ file }) => wereBroken.has(file));
}
