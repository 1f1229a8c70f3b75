import { describeFailure } from '../../host/process/step.ts';
import { shortSha } from '../../host/text/text.ts';
import { namesOf } from '../../proof/findings.ts';
import { runOnBase } from '../../proof/running/head-runs.ts';
import { passedIn, type TestRun, testsOf, wasReached } from '../../proof/running/runs.ts';
import type { Failure } from '../../proof/suite/as-written.ts';
import { revisionOf } from '../../proof/suite/older-tests.ts';
import { reversed, testChanges, withTestsOf } from '../../proof/suite/test-changes.ts';
import { baseOf, type Evidence, liveTasks } from '../evidence.ts';
import { revisionsIn } from '../guard/frozen.ts';
import type { Plan } from '../plan/plan.ts';
import { taskUnit } from '../unit.ts';
import type { Unmet } from '../verdict.ts';

/** A suite that takes longer runs only after the last task. */
const QUICK_SUITE_MS = 20_000;

/** The tests that passed on the base and fail in `run`, whatever later tasks' tests do. */
function olderFailures(onBase: TestRun, run: TestRun): Failure[] {
  if (run.passed || !wasReached(run)) return [];
  if (run.results.kind !== 'named') return onBase.results.kind === 'named' ? [] : [{ id: run.command }];
  const statuses = new Map(testsOf(run).map(({ id, status }) => [id, status]));
  const broken = new Set(run.results.broken.flatMap(({ file }) => file ?? []));
  return passedIn(onBase).filter(
    ({ id, file = '' }) => statuses.get(id) === 'failed' || (!statuses.has(id) && broken.has(file)),
  );
}

/** The test gate at a commit of the branch. An exit code cannot tell old tests from new, so there the new are left out. */
async function gateAt(evidence: Evidence, onBase: TestRun, commit: string, again = false): Promise<TestRun> {
  const { tree: whole } = (await evidence.objects.commit(commit)) ?? evidence.head;
  const changes =
    onBase.results.kind === 'named' ? [] : await testChanges(evidence, await evidence.forkPoint(), commit);
  const tree = await withTestsOf(evidence, whole, changes.filter(({ before }) => !before).map(reversed));
  const place = tree === evidence.head.tree ? 'here' : 'used';
  return evidence.onTree(place, tree, (runner) => runner.tests(onBase.command, { rerun: again && place !== 'here' }));
}

/** Holds a task to the older tests while the test gate cannot pass yet. Each must fail twice, and not before the task. */
export async function regressionIn(evidence: Evidence): Promise<Unmet | undefined> {
  const onBase = await runOnBase({ ...evidence, base: await baseOf(evidence) });
  if (!onBase || onBase.durationMs > QUICK_SUITE_MS || (!onBase.passed && passedIn(onBase).length === 0))
    return undefined;
  const revisions = await revisionsIn(evidence);
  let run = await gateAt(evidence, onBase, evidence.head.id);
  let failures = olderFailures(onBase, run).filter(({ file, name }) =>
    name === undefined ? revisions.length === 0 : !revisionOf(revisions, file),
  );
  if (failures.length === 0) return undefined;
  const earlier = olderFailures(onBase, await gateAt(evidence, onBase, await startOfTask(evidence)));
  failures = failures.filter(({ id }) => !earlier.some((other) => other.id === id));
  if (failures.length === 0) return undefined;
  run = await gateAt(evidence, onBase, evidence.head.id, true);
  const again = olderFailures(onBase, run).filter(({ id }) => failures.some((other) => other.id === id));
  if (again.length === 0) return undefined;
  const named = again.flatMap(({ name }) => (name === undefined ? [] : { name }));
  const why = `This task breaks tests that passed before it${named.length > 0 ? `: ${namesOf(named)}` : ''}. Mend the code. The tests of later tasks may still fail.`;
  return { kind: 'unmet', why: `${why}\n${describeFailure(run)}`, red: 'failed' };
}

/** One session may have done several tasks, so this is where the last session began, if that is earlier. */
async function startOfTask({ lastSettled, head, freeze, start }: Evidence): Promise<string> {
  return lastSettled === head.id ? (freeze?.commit ?? start) : lastSettled;
}

/** Names the earlier task that broke an older test, which a slow suite shows only at the end. */
export async function culpritNote(evidence: Evidence, plan: Plan, run: TestRun | undefined): Promise<string> {
  const onBase = run && (await runOnBase({ ...evidence, base: await baseOf(evidence) }));
  const [failure] = onBase && run ? olderFailures(onBase, run) : [];
  if (!onBase || !failure || onBase.durationMs <= QUICK_SUITE_MS) return '';
  const done = liveTasks(evidence, plan).flatMap(({ id }) => {
    const commit = evidence.checkpointOf(taskUnit(id));
    return commit === undefined ? [] : { id, commit };
  });
  let [low, high] = [0, done.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const failures = olderFailures(onBase, await gateAt(evidence, onBase, done[middle]?.commit ?? ''));
    if (failures.some(({ id }) => id === failure.id)) high = middle;
    else low = middle + 1;
  }
  const culprit = done[low];
  if (!culprit) return '';
  const since = shortSha(done[low - 1]?.commit ?? evidence.freeze?.commit ?? evidence.start);
  const what = failure.name === undefined ? 'The older tests' : `The older test "${failure.name}"`;
  return ` ${what} first failed with task ${culprit.id}, so mend that task's work: git diff ${since} ${shortSha(culprit.commit)}`;
}
