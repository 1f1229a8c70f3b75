import { GATE_NAMES, type GateName } from '../../host/config/gate-names.ts';
import type { StepResult } from '../../host/process/step.ts';
import { passedIn } from '../../proof/running/runs.ts';
import { HOW_TO_NAME } from '../../proof/suite/criteria.ts';
import { declaredTests, testTextAt } from '../../proof/suite/test-changes.ts';
import { type Evidence, liveTasks, pathsNamedIn, red } from '../evidence.ts';
import { doubtAboutEditedTests } from '../guard/doubt.ts';
import { refusalAtTask } from '../guard/refusal.ts';
import type { Plan, Task } from '../plan/plan.ts';
import { planPath, taskUnit } from '../unit.ts';
import type { Unmet, Verdict } from '../verdict.ts';
import { criteriaWithout } from './criteria.ts';
import { isBareTick } from './own-work.ts';
import { regressionIn } from './regressions.ts';
import { sendBack } from './send-back.ts';
import { redInFreshCheckout, skippedNote } from './verification.ts';
import { blockedThoughTicked, unlessBlocked } from './way-out.ts';

export async function judgeTask(evidence: Evidence, plan: Plan, taskId: string): Promise<Verdict> {
  const unit = taskUnit(taskId);
  if (evidence.skipped.has(unit)) return { kind: 'met', skipped: 'skipped by the operator' };
  const task = plan.tasks.find(({ id }) => id === taskId);
  // Work from before the run is taken on trust only while the branch still has it.
  if (evidence.derived.has(unit) && (task?.done || (await evidence.commits()).includes(evidence.start)))
    return { kind: 'met' };
  if (!task) return { kind: 'unmet', why: `Task ${taskId} is gone from ${planPath(evidence.spec.dir)}. Put it back.` };

  const verdict = await judgeClaim(evidence, plan, task);
  if (verdict.kind === 'unmet') return unlessBlocked(evidence, unit, [task], verdict);
  return (await blockedThoughTicked(evidence, task)) ?? verdict;
}

async function judgeClaim(evidence: Evidence, plan: Plan, task: Task): Promise<Verdict> {
  const path = planPath(evidence.spec.dir);
  if (!task.done) {
    const untouched = evidence.sessionsOf(taskUnit(task.id)).length === 0;
    return { kind: 'unmet', why: `\`done: true\` is not committed for ${task.id} in ${path}.`, untouched };
  }
  const refusal = await refusalAtTask(evidence, plan, task);
  if (refusal) return refusal;
  const bare = await isBareTick(evidence, task);
  // A check that is still red says more than that nothing has changed.
  const shortfall =
    bare && !task.unchanged && task.check === undefined ? undefined : await shortfallOf(evidence, plan, task);
  if (shortfall) return shortfall;
  if (!bare) {
    const unproved = sendBack(evidence, taskUnit(task.id), await unprovedCriteria(evidence, plan, task));
    return unproved ?? { kind: 'met', doubt: await doubtAboutEditedTests(evidence) };
  }
  if (!task.unchanged) {
    const why = `${task.id} has changed no file outside ${evidence.spec.dir}. Do the work, in files that git does not ignore; or, if nothing needs to change, add \`unchanged: <why>\` to the task in ${path}.`;
    return { kind: 'unmet', why };
  }
  const message = `${task.id} was marked done with no change: ${task.unchanged}`;
  return { kind: 'met', flags: [{ kind: 'changed-task', message, diff: '' }] };
}

/** The task's check, and then the gates that it owes. After the last task, those are for a fresh checkout to run. */
export function failingCommands(evidence: Evidence, plan: Plan, task: Task, withGates = true): Promise<StepResult[]> {
  return evidence.onTree('here', evidence.head.tree, async (runner) => {
    const check = task.check === undefined ? undefined : await runner.tests(task.check);
    if (check?.passed === false) return [check];
    return withGates ? runner.gates(gatesOwed(evidence, plan, task), { rerun: true }) : [];
  });
}

/** What is wrong with the code, by the task's check, the gates and the older tests. */
async function shortfallOf(evidence: Evidence, plan: Plan, task: Task): Promise<Unmet | undefined> {
  const lead = `${task.id} cannot be finished while this fails`;
  const isLast = liveTasks(evidence, plan).at(-1) === task;
  const failures = await failingCommands(evidence, plan, task, !isLast);
  if (failures.length > 0) return red(failures, `${lead}.${skippedNote(evidence)}`);
  // The same runs serve `verification`, which then has none to repeat.
  if (isLast) return redInFreshCheckout(evidence, plan, lead);
  return gatesOwed(evidence, plan, task).includes('test') ? undefined : regressionIn(evidence);
}

async function unprovedCriteria(evidence: Evidence, plan: Plan, task: Task): Promise<string | undefined> {
  const ids = await criteriaWithout(evidence, plan, task, 'passed');
  if (ids.length === 0) return hasRunNoTest(evidence, task);
  return `The check of ${task.id} exits 0, but no test for ${ids.join(', ')} ran and passed. See that the runner collects it, and that nothing exits early. ${HOW_TO_NAME}`;
}

/** `go test -run` with a name that matches nothing exits 0, and so does a test file whose code exits on import. */
async function hasRunNoTest(evidence: Evidence, { id, check }: Task): Promise<string | undefined> {
  const { freeze, head, onTree } = evidence;
  if (check === undefined || !freeze?.proven.includes(id)) return undefined;
  const run = await onTree('here', head.tree, (runner) => runner.tests(check));
  if (run.results.kind === 'unreadable')
    return `The check of ${id} exits 0, but proves nothing. ${run.results.message}`;
  if (run.results.kind !== 'named' || passedIn(run).length > 0) return undefined;
  // A plain script has no tests to name. The `test` of `go test` is no script, and has no text.
  for (const path of pathsNamedIn(check).filter(evidence.isTest)) {
    const text = await testTextAt(evidence, head.id, path);
    if (text && declaredTests(text) === 0) return undefined;
  }
  return `The check of ${id} exits 0, but ran no test. See that the runner collects its tests, and that nothing exits early.`;
}

/** While a later task's tests are still red, the test gate cannot pass, and lint may trip over its stubs. */
export function gatesOwed(evidence: Evidence, plan: Plan, task: Task): GateName[] {
  const tasks = liveTasks(evidence, plan);
  const later = tasks
    .slice(tasks.indexOf(task) + 1)
    .filter(({ id, done }) => !(done && evidence.derived.has(taskUnit(id))));
  const redTestsRemain = later.some(({ check }) => check !== undefined || evidence.derived.has('red-tests'));
  const owed: readonly GateName[] = redTestsRemain ? ['build'] : GATE_NAMES;
  return owed.filter((gate) => evidence.gates[gate] !== undefined && !evidence.excused.includes(gate));
}
