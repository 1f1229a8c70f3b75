import { Refusal } from '../../host/errors.js';
import { patchBetween } from '../../host/git/trees.js';
import { type Evidence, liveTasks, pathsNamedIn } from '../evidence.js';
import type { Plan, Task } from '../plan/plan.js';
import { isBareTick } from '../rules/own-work.js';
import { tickItems } from '../source/source.js';
import { planPath, taskUnit } from '../unit.js';
import type { Flag } from '../verdict.js';
import { type Frozen, followRenames, readFrozen, withBaseChanges } from './frozen.js';
import { changedGateDefinitions } from './gate-definitions.js';
import { inlineTests } from './rust-tests.js';
import { addedSkipMarkers } from './skip-markers.js';
import { blobText, canAlterOldTests, reversed, type TestChange, testChanges, withTestsOf } from './test-changes.js';
import { holdsTestCases } from './test-files.js';

/** A flag, with the diff that goes with it still to be made. */
interface Finding {
  kind: string;
  message: string;
  since?: string;
  paths?: string[];
}

const DIFF_CHARS = 6000;
/** Past this many, the messages alone say enough, and the ledger stays readable. */
const MOST_DIFFS = 20;

/** What the branch did that is sometimes right, and that a person should look at. */
export async function raiseFlags(evidence: Evidence, plan: Plan): Promise<Flag[]> {
  const frozen = await readFrozen(evidence);
  // The spec and the gates are the operator's, so the plan and red-tests sessions are held to them too.
  const start = await withBaseChanges(evidence, evidence.start);
  const findings = [
    ...(await editedTests(evidence, frozen)),
    ...(await weakenedTests(evidence, frozen)),
    ...(await changedTasks(evidence, plan, frozen)),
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

function pathsOf(changes: TestChange[]): string[] {
  return [...new Set(changes.flatMap(({ oldPath, path }) => [oldPath, path]))];
}

/** Runs the finished code against the tests as they were. */
async function editedTests(evidence: Evidence, frozen: Frozen): Promise<Finding[]> {
  const edits = frozen.changes.filter((change) => canAlterOldTests(change) && change.before?.id !== change.after?.id);
  if (edits.length === 0) return [];
  const paths = pathsOf(edits);
  const gateCanTell = evidence.gates.test !== undefined && !evidence.excused.includes('test');
  const checks = frozen.tasks.flatMap(({ id, check }) => {
    const concerned = check && (!gateCanTell || pathsNamedIn(check).some((path) => paths.includes(path)));
    return concerned && evidence.freeze?.proven.includes(id) ? [check] : [];
  });
  const tree = await withTestsOf(evidence, evidence.head.tree, frozen.changes.map(reversed));
  const green = await evidence.visit('fresh', tree, async (bench) => {
    if (gateCanTell && (await bench.gates(['test'], { rerun: true })).length > 0) return false;
    for (const check of checks) if (!(await bench.check(check)).passed) return false;
    return true;
  });
  const message = `the code passes only with the edited tests: ${paths.slice(0, 10).join(', ')}`;
  return green ? [] : [{ kind: 'edited-test', message, since: frozen.tree, paths }];
}

async function weakenedTests(evidence: Evidence, frozen: Frozen): Promise<Finding[]> {
  const base = await evidence.forkPoint();
  const findings = new Map<string, Finding>();
  const sinceBase = await testChanges(evidence, base, evidence.head.tree);
  for (const [since, changes] of [
    [base, sinceBase],
    [frozen.tree, frozen.changes],
  ] as const) {
    for (const change of changes) {
      const message = await weakening(evidence, change);
      if (message) findings.set(message.message, { ...message, since, paths: pathsOf([change]) });
    }
  }
  return [...findings.values()];
}

async function weakening(evidence: Evidence, change: TestChange): Promise<Finding | undefined> {
  const { path, oldPath, inline } = change;
  const isCases = (file: string): boolean => evidence.isTest(file) && holdsTestCases(file);
  const [before, after] = [await blobText(evidence, change.before), await blobText(evidence, change.after)];
  const removed = inline
    ? inlineTests(after) === ''
    : change.before && isCases(oldPath) && !(change.after && isCases(path));
  if (removed) return { kind: 'removed-test', message: `removed the tests in ${oldPath}` };
  const [marker] = change.after ? addedSkipMarkers(path, before, after) : [];
  return marker === undefined
    ? undefined
    : { kind: 'skipped-test', message: `added a skip marker to ${path}: ${marker.trim()}` };
}

async function changedTasks(evidence: Evidence, plan: Plan, frozen: Frozen): Promise<Finding[]> {
  const messages: string[] = [];
  const now = new Map(plan.tasks.map((task) => [task.id, task]));
  for (const was of frozen.tasks) {
    const task = now.get(was.id);
    const lost = was.covers.filter((id) => !task?.covers.includes(id));
    if (!task) messages.push(`removed task ${was.id}`);
    else if (lost.length > 0) messages.push(`${was.id} no longer covers ${lost.join(', ')}`);
    if (task) messages.push(...changedCheck(evidence, was, task, frozen));
  }
  for (const task of liveTasks(evidence, plan)) {
    if (task.unchanged && !evidence.derived.has(taskUnit(task.id)) && (await isBareTick(evidence, task))) {
      messages.push(`${task.id} was marked done with no change: ${task.unchanged}`);
    }
  }
  const paths = [planPath(evidence.spec.dir)];
  return messages.map((message) => ({ kind: 'changed-task', message, since: frozen.tree, paths }));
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
  const ticked = async (tree: string): Promise<string | undefined> => {
    const text = await objects.text(tree, spec.path);
    try {
      return text && spec.source.format !== 'spec' ? tickItems(spec.path, text, covered) : text;
    } catch (error) {
      if (error instanceof Refusal) return text;
      throw error;
    }
  };
  if ((await ticked(start)) === (await ticked(head.tree))) return [];
  return [{ kind: 'edited-spec', message: `edited the spec, ${spec.path}`, since: start, paths: [spec.path] }];
}

async function changedGates(evidence: Evidence, plan: Plan, start: string, frozen: Frozen): Promise<Finding[]> {
  const changed = async (what: string, commands: string[], since: string): Promise<Finding[]> => {
    const changes = await evidence.diff(since, evidence.head.tree);
    const paths = await changedGateDefinitions(
      commands,
      [...new Set(changes.flatMap((c) => [c.oldPath, c.path]))],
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
