import { type Finding, shortList } from '../findings.ts';
import type { Outcome, Proof } from '../proof.ts';
import type { TestResult } from '../results/index.ts';
import { idsOf, type TestRun, testsOf, wasReached } from '../running/runs.ts';
import type { Subject } from '../subject.ts';
import { filesByExitCode, findMentions, mayLieIn, testsFor } from './criteria.ts';
import { pairUp } from './pair-up.ts';
import { changedCaseFiles, declaredTests, type TestChange, testTextAt, withTestsOf } from './test-changes.ts';
import { isCaseFile } from './test-files.ts';
import { gainsIdleTest } from './weakened.ts';

/** One command's tests, on the head and on the base's code. */
export interface Contrast {
  after: TestRun;
  before: TestRun;
  outcomeBefore(test: TestResult): Outcome;
}

/** Gives the base's code the head's tests. `onBase` is the same command on the base itself, if that has been run. */
export async function contrast(
  subject: Subject,
  changes: TestChange[],
  after: TestRun,
  onBase?: TestRun,
): Promise<Contrast> {
  const older = new Map(testsOf(onBase).map(({ id, status }) => [id, status]));
  const tree = await withTestsOf(subject, subject.base.tree, changes);
  const only = onBase && changedCaseFiles(changes);
  const before =
    onBase && changes.length === 0
      ? onBase
      : await subject.onTree('probe', tree, (probe) => probe.tests(after.command, { only }));
  const pairs = pairUp(testsOf(after), testsOf(before));
  const outcomeBefore = ({ id }: TestResult): Outcome =>
    pairs.get(id)?.status ?? older.get(id) ?? (before.passed ? 'absent' : 'failed');
  return { after, before, outcomeBefore };
}

export function turnedGreen({ outcomeBefore }: Contrast, test: TestResult): boolean {
  return test.status === 'passed' && outcomeBefore(test) !== 'passed';
}

/**
 * Each criterion needs a test that passes on the head and not on the base's code. `gate` is tried first, and then the
 * checks of the parts that cover it.
 */
export async function judgeCriteria(
  subject: Subject,
  changes: TestChange[],
  gate: Contrast | undefined,
  checks: Map<string, TestRun>,
) {
  const ids = subject.criteria.map(({ id }) => id);
  const found = await findMentions(
    subject,
    subject.head.tree,
    ids,
    changes.map(({ path }) => path),
  );
  const contrasts = new Map<string, Contrast>();
  const evidenceIn = async (id: string, source: Contrast | undefined, wasRed: boolean): Promise<string[]> => {
    if (!source) return [];
    const { after, before } = source;
    const tests = (await testsFor(id, after, found)).filter((test) =>
      wasRed ? test.status === 'passed' : turnedGreen(source, test),
    );
    // A build that fails on the base's code says nothing of whether the runner names tests.
    const red = wasReached(before) || after.results.kind === 'unnamed' ? before : undefined;
    const byExitCode = red && after.passed && (wasRed || !red.passed);
    return tests.length > 0 || !byExitCode ? tests.map(({ name }) => name) : filesByExitCode(id, red, found);
  };

  const criteria: Proof['criteria'] = [];
  const unproved: string[] = [];
  for (const { id, text } of subject.criteria) {
    const owing = subject.parts.filter(({ covers }) => covers.includes(id));
    const wasRed = owing.some((part) => part.wasRed);
    let tests = await evidenceIn(id, gate, wasRed);
    for (const { check } of owing) {
      const run = check === undefined || tests.length > 0 ? undefined : checks.get(check);
      if (!run) continue;
      if (!contrasts.has(run.command)) contrasts.set(run.command, await contrast(subject, changes, run));
      tests = await evidenceIn(id, contrasts.get(run.command), wasRed);
    }
    criteria.push({ id, text, proved: tests.length > 0, tests });
    if (tests.length === 0 && owing.length > 0) unproved.push(id);
  }
  const message = `no test that fails without the change and passes with it names ${shortList(unproved, 20)}`;
  const findings: Finding[] = unproved.length > 0 ? [{ kind: 'unproved-criterion', message }] : [];
  return { criteria, findings, contrasts: [...contrasts.values()] };
}

/** The files to which tests were added that no command then ran: the runner passed them over, or was made to exit. */
export async function unrunTestFiles(
  subject: Subject,
  changes: TestChange[],
  base: TestRun | undefined,
  runs: TestRun[],
) {
  const older = idsOf(testsOf(base));
  const ran = runs.flatMap(testsOf).filter(({ status }) => status !== 'skipped');
  const fresh = ran.filter(({ id }) => !older.has(id));
  const unrun: string[] = [];
  const passedOver: string[] = [];
  // Where a command's runner names no tests, it may be the one that ran them.
  for (const { path, oldPath, before, inline } of runs.every(({ results }) => results.kind === 'named')
    ? changes
    : []) {
    if (fresh.some((test) => inline || mayLieIn(test, path))) continue;
    const now = await testTextAt(subject, subject.head.tree, path);
    const was = await testTextAt(subject, subject.base.tree, oldPath);
    const mayBeIdle = fresh.length === 0 && (inline || isCaseFile(path));
    if (declaredTests(now) <= declaredTests(was) && !(mayBeIdle && (await gainsIdleTest(path, was, now)))) continue;
    // Beside new tests that did run, it may be for another runner, as end-to-end tests often are.
    const isNeighbour = ({ file = '' }: TestResult): boolean => kindOf(file) === kindOf(path);
    const isDue = !before && ran.some(isNeighbour) && !runs.flatMap(testsOf).some((test) => mayLieIn(test, path));
    (fresh.length === 0 || isDue || runs.some(({ command }) => command.includes(path)) ? unrun : passedOver).push(path);
  }
  return { unrun, passedOver };
}

/** A file's folder, and its name from the first dot on. */
function kindOf(path: string): string {
  return path.replace(/[^/.]*(?=\.[^/]*$)/, '');
}
