import { pathsOf } from '../../host/git/trees.ts';
import { type Finding, namesOf } from '../../proof/findings.ts';
import type { TestResult } from '../../proof/results/index.ts';
import { runOnBase } from '../../proof/running/head-runs.ts';
import { idsOf, newFailures, passedIn, type TestRun } from '../../proof/running/runs.ts';
import { type Failure, failuresAsWritten, onlyWithEdits } from '../../proof/suite/as-written.ts';
import { revisionOf } from '../../proof/suite/older-tests.ts';
import { pairUp } from '../../proof/suite/pair-up.ts';
import { testChanges } from '../../proof/suite/test-changes.ts';
import { isCaseFile } from '../../proof/suite/test-files.ts';
import { baseOf, type Evidence, liveTasks } from '../evidence.ts';
import type { Plan } from '../plan/plan.ts';
import { type Frozen, followRenames, revisionsIn } from './frozen.ts';

/** Reruns the tests of `red-tests` as that unit wrote them. The engine does the same for the base's. */
export async function weakenedFrozenTests(evidence: Evidence, plan: Plan, frozen: Frozen): Promise<Finding[]> {
  const { head, freeze, gates } = evidence;
  if (!evidence.testsFrozen) return [];
  const [base, revisions] = [await baseOf(evidence), await revisionsIn(evidence)];
  const written = new Set([
    ...pathsOf(await testChanges(evidence, base.tree, frozen.tree)),
    ...frozen.contested.keys(),
  ]);
  const changes = frozen.changes.filter(
    ({ oldPath, before, inline }) =>
      !before || written.has(oldPath) || !(inline || isCaseFile(oldPath) || revisionOf(revisions, oldPath)),
  );
  const onBase = await runOnBase({ ...evidence, base });
  const older = idsOf(passedIn(onBase));
  /** An older test is the engine's to judge, unless `red-tests` gave it another expectation. */
  const isFrozen = async ({ id, file }: TestResult): Promise<boolean> => {
    if (!older.has(id) || !onBase) return true;
    if (file !== undefined && !written.has(file)) return false;
    const atFreeze = await evidence.onTree('probe', frozen.tree, (runner) => runner.tests(onBase.command));
    return !idsOf(passedIn(atFreeze)).has(id);
  };

  const gateIsGreen = gates.test !== undefined && (await onHead(evidence, gates.test)).passed;
  let passedAsWritten: TestResult[] = [];
  const failures = await failuresAsWritten(evidence, {
    ...{ since: frozen.tree, head: head.tree, changes },
    overrides: new Map([...frozen.contested].filter(([path]) => evidence.isTest(path))),
    async failuresOn(runner, stayed) {
      const checks = frozen.tasks.flatMap(({ id, check, done }) =>
        check && (done || freeze?.proven.includes(id)) ? followRenames(check, { ...frozen, changes: stayed }) : [],
      );
      const found: Failure[] = [];
      passedAsWritten = [];
      for (const command of new Set([...checks, gates.test ?? []].flat())) {
        const run = await runner.tests(command, { rerun: true });
        passedAsWritten.push(...passedIn(run));
        const failed = newFailures(command === gates.test ? onBase : undefined, run);
        for (const test of failed) if (await isFrozen(test)) found.push(test);
        if (!run.passed && failed.length === 0 && (command !== gates.test || gateIsGreen)) found.push({ id: command });
      }
      return found;
    },
  });
  if (failures.length > 0) return [onlyWithEdits(frozen.tree, changes, failures)];
  const due = passedAsWritten.length > 0 ? passedAsWritten : await redAtFreeze(evidence, frozen);
  const lost = await missingOnHead(
    evidence,
    plan,
    frozen,
    due.filter(({ id }) => !older.has(id)),
    older,
  );
  const message = `frozen tests no longer run: ${namesOf(lost)}`;
  return lost.length > 0 ? [{ kind: 'removed-test', message, since: frozen.tree, paths: pathsOf(changes) }] : [];
}

function onHead({ onTree, head }: Evidence, command: string): Promise<TestRun> {
  return onTree('used', head.tree, (runner) => runner.tests(command, { rerun: true }));
}

/** Code that exits early hides tests with no change to them. */
async function redAtFreeze({ onTree, freeze }: Evidence, { tree, tasks }: Frozen): Promise<TestResult[]> {
  const red: TestResult[] = [];
  for (const { id, check } of tasks) {
    if (check === undefined || !freeze?.proven.includes(id)) continue;
    red.push(...newFailures(undefined, await onTree('probe', tree, (runner) => runner.tests(check))));
  }
  return red;
}

/** Of these tests, those that neither the test gate nor a check now passes, under their own name or a new one. */
async function missingOnHead(
  evidence: Evidence,
  plan: Plan,
  { changes }: Frozen,
  tests: TestResult[],
  older: Set<string>,
): Promise<TestResult[]> {
  if (tests.length === 0) return [];
  const passing = new Map<string, TestResult>();
  for (const command of [evidence.gates.test, ...liveTasks(evidence, plan).map(({ check }) => check)]) {
    const run = command === undefined ? undefined : await onHead(evidence, command);
    for (const test of passedIn(run)) if (!older.has(test.id)) passing.set(test.id, test);
  }
  const due = [...new Map(tests.map((test) => [test.id, { ...test, status: 'passed' as const }])).values()];
  const pathNow = (file = ''): string => changes.find(({ oldPath }) => oldPath === file)?.path ?? file;
  const heirs = pairUp(due, [...passing.values()], (old, heir) => heir.file === pathNow(old.file));
  return due.filter(({ id }) => !heirs.has(id));
}
