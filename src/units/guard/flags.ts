import { unlessRefused } from '../../host/errors.ts';
import type { Finding } from '../../proof/findings.ts';
import { changedGates } from '../../proof/gate-changes/definitions.ts';
import { type Evidence, liveTasks, pathsNamedIn, tasksAt } from '../evidence.ts';
import type { Plan, Task } from '../plan/plan.ts';
import { idKey } from '../source/list.ts';
import { type Part, partsIn, tickItems } from '../source/source.ts';
import { wordingOf } from '../source/wording.ts';
import { planPath, taskUnit } from '../unit.ts';
import { type Frozen, followRenames, readFrozen, withBaseChanges } from './frozen.ts';
import { weakenedFrozenTests } from './frozen-tests.ts';
import { unpublishedSubmodules } from './submodules.ts';
import { undoneBase, undoneTasks } from './undone.ts';

/** What the branch did to its plan, its spec and its frozen tests that is sometimes right, and that a person should see. */
export async function raiseFlags(evidence: Evidence, plan: Plan): Promise<Finding[]> {
  const frozen = await readFrozen(evidence);
  // The spec is the operator's, so the plan and red-tests sessions are held to it too.
  const { tree: start } = await withBaseChanges(evidence, evidence.start);
  return [
    ...(await weakenedFrozenTests(evidence, plan, frozen)),
    ...changedTasks(evidence, plan, frozen),
    ...(await swappedChecks(evidence, plan, frozen)),
    ...(await undoneTasks(evidence, plan)),
    ...(await undoneBase(evidence)),
    ...(await unpublishedSubmodules(evidence, start)),
    ...(await removedBeforeFreeze(evidence, plan)),
    ...(await editedSpec(evidence, plan, start)),
    ...(await changedBehindChecks(evidence, plan, start, frozen)),
  ];
}

/** The checks of a plan that the operator wrote, where they have been dropped or changed. */
export async function swappedChecks(evidence: Evidence, plan: Plan, frozen?: Frozen): Promise<Finding[]> {
  const { start, spec } = evidence;
  const own = await evidence.planAt(start);
  return (own?.ok ? liveTasks(evidence, own.plan) : [])
    .filter(({ check }) => check !== undefined)
    .flatMap((was) => {
      const task = plan.tasks.find(({ id }) => id === was.id);
      return task ? changedCheck(evidence, was, task, frozen) : `removed task ${was.id}`;
    })
    .map((message) => ({ kind: 'changed-task', message, since: start, paths: [planPath(spec.dir)] }));
}

function changedTasks(evidence: Evidence, plan: Plan, frozen: Frozen): Finding[] {
  const messages: string[] = [];
  const now = new Map(plan.tasks.map((task) => [task.id, task]));
  for (const was of frozen.tasks) {
    const task = now.get(was.id);
    const lost = was.covers.filter((id) => !task?.covers.map(idKey).includes(idKey(id)));
    if (!task) messages.push(`removed task ${was.id}`);
    else if (lost.length > 0) messages.push(`${was.id} no longer covers ${lost.join(', ')}`);
    if (task) messages.push(...changedCheck(evidence, was, task, frozen));
  }
  for (const { id, done, check } of liveTasks(evidence, plan)) {
    if (evidence.derived.has(taskUnit(id))) continue;
    messages.push(...evidence.flagsAt(taskUnit(id)).map(({ message }) => message));
    // As after a revert. Where there is a check, that says whether the work is still there.
    if (!done && check === undefined) messages.push(`${id} is no longer marked done`);
  }
  const [since, paths] = [evidence.freeze?.commit, [planPath(evidence.spec.dir)]];
  return messages.map((message) => ({ kind: 'changed-task', message, since, paths }));
}

/** A task that covers something cannot go missing before the freeze, since the plan's rule is applied again. */
async function removedBeforeFreeze(evidence: Evidence, plan: Plan): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { from, to } of evidence.sessionsOf('red-tests')) {
    const kept = new Set([...plan.tasks, ...(await tasksAt(evidence, to))].map(({ id }) => id));
    for (const { id, covers } of await tasksAt(evidence, from)) {
      if (kept.has(id) || covers.length > 0) continue;
      const paths = [planPath(evidence.spec.dir)];
      findings.push({ kind: 'changed-task', message: `removed task ${id}`, since: from, paths });
    }
  }
  return findings;
}

function changedCheck(evidence: Evidence, was: Task, { id, check }: Task, frozen?: Frozen): string[] {
  if (check === undefined)
    return was.check !== undefined || evidence.everProven.has(id) ? [`dropped the check of ${id}`] : [];
  const same = was.check === undefined || check === was.check || (frozen && check === followRenames(was.check, frozen));
  return same ? [] : [`changed the check of ${id} from \`${was.check}\` to \`${check}\``];
}

async function editedSpec(evidence: Evidence, plan: Plan, start: string): Promise<Finding[]> {
  const { objects, spec, head } = evidence;
  const covered = plan.tasks.flatMap(({ covers }) => covers);
  const ticked = async (tree: string, part: Part): Promise<string | undefined> => {
    const text = await objects.text(tree, part.path);
    if (!text || spec.source.format === 'spec') return text;
    return unlessRefused(() => tickItems(part, text, covered)) ?? text;
  };
  const findings: Finding[] = [];
  for (const part of partsIn(spec)) {
    const [before = '', after = ''] = [await ticked(start, part), await ticked(head.tree, part)];
    // A lint gate may insist that the spec be formatted.
    if (before === after || wordingOf(before) === wordingOf(after)) continue;
    findings.push({ kind: 'edited-spec', message: `edited the spec, ${part.path}`, since: start, paths: [part.path] });
  }
  return findings;
}

/** A check may run the very program that its task writes, so only the settings behind it are watched. */
async function changedBehindChecks(evidence: Evidence, plan: Plan, start: string, frozen: Frozen): Promise<Finding[]> {
  const { head, gates } = evidence;
  const checks = plan.tasks.flatMap(({ check }) => check ?? []);
  const findings = (await changedGates(evidence, 'a check', checks, frozen.tree, head.tree)).filter(
    ({ paths: [path = ''] = [] }) =>
      /(^|\/)(package\.json|Makefile)$/.test(path) && !checks.flatMap(pathsNamedIn).includes(path),
  );
  const ofGates =
    findings.length > 0 ? await changedGates(evidence, 'a gate', Object.values(gates), start, head.tree) : [];
  return findings.filter(({ paths }) => !ofGates.some((other) => other.paths?.[0] === paths?.[0]));
}
