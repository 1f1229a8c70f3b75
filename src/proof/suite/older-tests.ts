import { pathsOf } from '../../host/git/trees.ts';
import { plural } from '../../host/text/text.ts';
import { type Finding, MOST_DIFFS, namesOf, shortDiff } from '../findings.ts';
import type { Proof } from '../proof.ts';
import type { TestResult } from '../results/index.ts';
import { passedIn, type TestRun, testsOf } from '../running/runs.ts';
import type { TestRunner } from '../running/test-runner.ts';
import type { Project, Revision, Subject } from '../subject.ts';
import { type Failure, failuresAsWritten, onlyWithEdits } from './as-written.ts';
import { pairUp } from './pair-up.ts';
import { declaredTests, type TestChange, testTextAt } from './test-changes.ts';
import { isCaseFile, pathMatcher } from './test-files.ts';
import { lossesIn } from './weakened.ts';

export interface Runs {
  /** The test gate on the base, and on the head. */
  base: TestRun | undefined;
  head: TestRun | undefined;
  /** Whether a test of the head passes on the base's code too. */
  passedBefore(test: TestResult): boolean;
}

export interface OlderTests {
  findings: Finding[];
  revised: Proof['revised'];
  /** What has become of each test of the base, by its id. */
  heirs: Map<string, TestResult>;
}

export function revisionOf(revises: Revision[], path: string | undefined): Revision | undefined {
  return revises.find(({ glob }) => path !== undefined && pathMatcher([glob])(path));
}

/** Each test that passed on the base must still run, and must pass on the head's code as the base wrote it. */
export async function judgeOlderTests(subject: Subject, changes: TestChange[], runs: Runs): Promise<OlderTests> {
  const [since, head] = [subject.base.tree, subject.head.tree];
  const losses = await lossesIn(subject, since, changes);
  const fileOf = await fileFinder(subject, since, changes);
  const renamed = new Map(changes.map(({ oldPath, path }) => [oldPath, path]));
  const heirs = pairUp(testsOf(runs.base), testsOf(runs.head), (old, heir) => {
    const file = fileOf(old) ?? '';
    const sameFile = heir.file !== undefined && heir.file === (renamed.get(file) ?? file);
    return runs.passedBefore(heir) || (sameFile && losses.get(file)?.intact !== false);
  });

  const findings: Finding[] = [];
  const revised = new Map<string, Proof['revised'][number]>();
  /** Shows a declared change, and flags any other. */
  const report = (file: string | undefined, tests: Failure[], kind: string, message: string): void => {
    const reason = revisionOf(subject.revises, file)?.reason;
    if (file === undefined || reason === undefined) {
      findings.push({ kind, message, since, paths: file ? [file, renamed.get(file) ?? file] : [] });
      return;
    }
    const names = [...(revised.get(file)?.tests ?? []), ...tests.flatMap(({ name }) => name ?? [])];
    revised.set(file, { file, tests: [...new Set(names)], reason });
  };

  const lost = passedIn(runs.base).filter(({ id }) => heirs.get(id)?.status !== 'passed');
  for (const [file, tests] of Map.groupBy(lost, fileOf)) {
    const skipped = tests.every(({ id }) => heirs.has(id));
    const message = `older tests ${skipped ? 'are now skipped' : 'no longer run'}${file ? ` in ${file}` : ''}: ${namesOf(tests)}`;
    report(file, tests, skipped ? 'skipped-test' : 'removed-test', message);
  }
  const unnamed = runs.base?.results.kind !== 'named';
  for (const { oldPath: file, path, before, after, inline } of changes) {
    const loss = losses.get(file);
    if (!loss || !before || lost.some((test) => fileOf(test) === file)) continue;
    const isSplit = !after && loss.intact && declaredTests(await testTextAt(subject, since, file)) > 0;
    const hidden = !inline && isCaseFile(file) && (after ? !subject.isTest(path) || !isCaseFile(path) : !isSplit);
    if (hidden) report(file, [], 'removed-test', `removed the tests in ${file}`);
    else if (loss.removed > 0)
      report(file, [], 'weakened-test', `took ${plural(loss.removed, 'assertion')} out of ${file}`);
    else if (unnamed && loss.skip) report(file, [], 'skipped-test', `skipped a test in ${file}: ${loss.skip.trim()}`);
  }

  const failuresOn = (runner: TestRunner): Promise<Failure[]> => failuresSince(subject, runs, runner);
  const withFiles = (failures: Failure[]): Failure[] => failures.map((test) => ({ ...test, file: fileOf(test) }));
  const isDeclared = (path: string | undefined): boolean => revisionOf(subject.revises, path) !== undefined;
  const failures = withFiles(await failuresAsWritten(subject, { since, head, changes, failuresOn }));
  const declared = changes.filter(({ oldPath, before }) => before && isDeclared(oldPath));
  // One revised file that no longer compiles fails its neighbours too, so they are tried again without it.
  const others = changes.filter((change) => change.before && !declared.includes(change));
  const undeclared = (
    declared.length > 0 && failures.some(({ file }) => !isDeclared(file))
      ? withFiles(await failuresAsWritten(subject, { since, head, changes: others, failuresOn }))
      : failures
  ).filter(({ file }) => !isDeclared(file));
  if (undeclared.length > 0) findings.push(onlyWithEdits(since, declared.length > 0 ? others : changes, undeclared));
  for (const { oldPath } of failures.length > 0 ? declared : [])
    report(
      oldPath,
      failures.filter(({ file }) => file === oldPath),
      '',
      '',
    );
  for (const [file, revision] of revised.entries().take(MOST_DIFFS))
    revision.diff = await shortDiff(subject.objects.cwd, since, head, [file, renamed.get(file) ?? file]);
  return { findings, revised: [...revised.values()], heirs };
}

/** The tests that passed on the base and do not here. */
async function failuresSince({ gates }: Project, { base, head }: Runs, runner: TestRunner): Promise<Failure[]> {
  if (gates.test === undefined || !base || !head) return [];
  // Where the gate is red anyway, its exit code can tell nothing.
  const byExitCode = base.results.kind !== 'named' || !base.passed;
  if (base.results.kind !== 'named' && !head.passed) return [];
  const run = await runner.tests(gates.test, { rerun: true });
  const heirs = pairUp(testsOf(base), testsOf(run), (old, heir) => old.file === heir.file);
  const failures = passedIn(base).filter(({ id }) => heirs.get(id)?.status !== 'passed');
  if (run.passed) return failures.filter(({ id }) => heirs.get(id)?.status === 'failed');
  return failures.length === 0 && byExitCode && head.passed ? [{ id: gates.test }] : failures;
}

/** Where a runner names no file, or a built one, the changed test file that declares the test. */
async function fileFinder(project: Project, tree: string, changes: TestChange[]) {
  const texts = new Map<string, string>();
  for (const path of pathsOf(changes)) texts.set(path, await testTextAt(project, tree, path));
  return ({ name = '', file }: Omit<Failure, 'id'>): string | undefined => {
    if (file !== undefined && (texts.has(file) || (project.isTest(file) && !/(^|\/)(dist|build|out)\//.test(file))))
      return file;
    const title = name.includes(' ') ? name.split(' > ').at(-1) : /\w+(?=$|[/[(])/.exec(name)?.[0];
    const declaration = new RegExp(`(['"\`]|\\b(?:def|func|fn|void|function) )${RegExp.escape(title ?? name)}['"\`(]`);
    return texts.entries().find(([, text]) => declaration.test(text))?.[0] ?? file;
  };
}
