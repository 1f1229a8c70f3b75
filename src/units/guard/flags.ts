import { Refusal } from '../../host/errors.ts';
import { patchBetween } from '../../host/git/trees.ts';
import { changedGateDefinitions } from '../../proof/gate-changes/definitions.ts';
import { isCaseFile } from '../../proof/test-files.ts';
import { type Evidence, liveTasks, pathsNamedIn } from '../evidence.ts';
import type { Plan, Task } from '../plan/plan.ts';
import { idKey } from '../source/list.ts';
import { type Part, partsIn, tickItems } from '../source/source.ts';
import { wordingOf } from '../source/wording.ts';
import { planPath, taskUnit } from '../unit.ts';
import type { Flag } from '../verdict.ts';
import { type Frozen, followRenames, readFrozen, withBaseChanges } from './frozen.ts';
import { detachedTests, editedTests, editedWhilePlanning, orphanedTests, weakenedTests } from './test-flags.ts';
import { undoneBase, undoneTasks } from './undone.ts';

/** A flag, with the diff that goes with it still to be made. */
export interface Finding {
  kind: string;
  message: string;
  since?: string;
  paths?: string[];
}

const DIFF_CHARS = 6000;
/** Past this many, the messages alone say enough, and the ledger stays readable. */
const MOST_DIFFS = 20;

/** What the branch did that is sometimes right, and that a person should look at. */
export async function raiseFlags(evidence: Evidence, plan: Plan, testGateIsGreen: boolean): Promise<Flag[]> {
  const frozen = await readFrozen(evidence);
  // The spec and the gates are the operator's, so the plan and red-tests sessions are held to them too.
  const { tree: start } = await withBaseChanges(evidence, evidence.start);
  const findings = [
    ...(await editedTests(evidence, frozen, testGateIsGreen)),
    ...(await editedWhilePlanning(evidence, start, testGateIsGreen)),
    ...(await weakenedTests(evidence, frozen)),
    ...(await orphanedTests(evidence, frozen)),
    ...(await detachedTests(evidence, frozen)),
    ...changedTasks(evidence, plan, frozen),
    ...(await undoneTasks(evidence, plan)),
    ...(await undoneBase(evidence)),
    ...(await removedBeforeFreeze(evidence, plan)),
    ...(await editedSpec(evidence, plan, start)),
    ...(await changedGates(evidence, plan, start, frozen)),
  ];
  const flags: Flag[] = [];
  for (const { kind, message, since, paths = [] } of findings) {
    const wanted = since && flags.length < MOST_DIFFS;
    const diff = wanted ? await patchBetween(evidence.objects.cwd, since, evidence.head.tree, paths.slice(0, 200)) : '';
    flags.push({
      kind,
      message,
      diff: diff.length > DIFF_CHARS ? `${diff.slice(0, diff.lastIndexOf('\n', DIFF_CHARS))}\n…` : diff,
    });
  }
  return flags;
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
    const [before, after] = [await evidence.planAt(from), await evidence.planAt(to)];
    const kept = new Set([...plan.tasks, ...(after?.ok ? after.plan.tasks : [])].map(({ id }) => id));
    for (const { id, covers } of before?.ok ? before.plan.tasks : []) {
      if (kept.has(id) || covers.length > 0) continue;
      const paths = [planPath(evidence.spec.dir)];
      findings.push({ kind: 'changed-task', message: `removed task ${id}`, since: from, paths });
    }
  }
  return findings;
}

function changedCheck(evidence: Evidence, was: Task, { id, check }: Task, frozen: Frozen): string[] {
  if (check === undefined)
    return was.check !== undefined || evidence.everProven.has(id) ? [`dropped the check of ${id}`] : [];
  const same = was.check === undefined || check === was.check || check === followRenames(was.check, frozen);
  return same ? [] : [`changed the check of ${id} from \`${was.check}\` to \`${check}\``];
}

async function editedSpec(evidence: Evidence, plan: Plan, start: string): Promise<Finding[]> {
  const { objects, spec, head } = evidence;
  const covered = plan.tasks.flatMap(({ covers }) => covers);
  const ticked = async (tree: string, part: Part): Promise<string | undefined> => {
    const text = await objects.text(tree, part.path);
    try {
      return text && spec.source.format !== 'spec' ? tickItems(part, text, covered) : text;
    } catch (error) {
      if (error instanceof Refusal) return text;
      throw error;
    }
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

async function changedGates(evidence: Evidence, plan: Plan, start: string, frozen: Frozen): Promise<Finding[]> {
  const changed = async (what: string, commands: string[], since: string): Promise<Finding[]> => {
    const changes = await evidence.diff(since, evidence.head.tree);
    const paths = await changedGateDefinitions(
      commands,
      [...new Set(changes.flatMap((c) => [c.oldPath, c.path]))].filter((p) => !(evidence.isTest(p) && isCaseFile(p))),
      (side, path) => evidence.objects.text(side === 'before' ? since : evidence.head.tree, path),
    );
    return paths.map((path) => ({
      kind: 'changed-gate',
      message: `changed what ${what} runs: ${path}`,
      since,
      paths: [path],
    }));
  };
  const gates = Object.values(evidence.gates);
  const findings = await changed('a gate', gates, start);
  // A check may run the very program that its task writes, so only the settings behind it are watched.
  const checks = plan.tasks.flatMap(({ check }) => check ?? []);
  const named = new Set([...checks.flatMap(pathsNamedIn), ...findings.flatMap(({ paths = [] }) => paths)]);
  const behindChecks = (await changed('a check', checks, frozen.tree)).filter(
    ({ paths: [path = ''] = [] }) => !named.has(path) && /(^|\/)(package\.json|Makefile)$/.test(path),
  );
  const ungated: Finding[] =
    gates.length > 0 ? [] : [{ kind: 'no-gates', message: 'the run has no gates (`gates: {}`)' }];
  return [...findings, ...behindChecks, ...ungated];
}
