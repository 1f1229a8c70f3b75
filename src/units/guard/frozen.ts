import { editTree, trialMerge } from '../../host/git/trees.js';
import { type Evidence, pathsNamedIn } from '../evidence.js';
import type { Task } from '../plan/plan.js';
import { mentions } from '../source/mentions.js';
import { taskUnit } from '../unit.js';
import { type TestChange, testChanges, testTextAt } from './test-changes.js';

/** The freeze, as the guard holds the branch to it. */
export interface Frozen {
  tree: string;
  tasks: Task[];
  /** How the branch's tests differ from that tree's. */
  changes: TestChange[];
}

/** A commit's tree with what the branch has since taken from the base, which is not the branch's doing. */
export async function withBaseChanges(evidence: Evidence, commit: string): Promise<string> {
  const fork = await evidence.forkPoint();
  if (fork !== evidence.origin) return (await trialMerge(evidence.objects.cwd, commit, fork)).tree;
  return (await evidence.objects.commit(commit))?.tree ?? commit;
}

async function frozenTasks(evidence: Evidence): Promise<Task[]> {
  const reading = evidence.freeze && (await evidence.planAt(evidence.freeze.commit));
  return reading?.ok ? reading.plan.tasks : [];
}

/** The test files that were written for skipped tasks and for no other. */
export async function testsOfSkippedTasks(evidence: Evidence): Promise<TestChange[]> {
  const { freeze, skipped, start } = evidence;
  if (!freeze || skipped.size === 0) return [];
  const tasks = await frozenTasks(evidence);
  const theirs: TestChange[] = [];
  for (const change of await testChanges(evidence, start, freeze.commit)) {
    const text = await testTextAt(evidence, freeze.commit, change.path);
    const naming = tasks.filter(({ check = '' }) => pathsNamedIn(check).includes(change.path));
    const owners = naming.length > 0 ? naming : tasks.filter(({ covers }) => covers.some((id) => mentions(text, id)));
    if (!change.inline && owners.length > 0 && owners.every(({ id }) => skipped.has(taskUnit(id)))) theirs.push(change);
  }
  return theirs;
}

export async function readFrozen(evidence: Evidence): Promise<Frozen> {
  const dropped = new Map((await testsOfSkippedTasks(evidence)).map(({ path, before }) => [path, before]));
  const carried = await withBaseChanges(evidence, evidence.freeze?.commit ?? evidence.start);
  const tree = await editTree(evidence.objects.cwd, carried, dropped);
  const tasks = (await frozenTasks(evidence)).filter(({ id }) => !evidence.skipped.has(taskUnit(id)));
  return { tree, tasks, changes: await testChanges(evidence, tree, evidence.head.tree) };
}

/** A frozen check, with the names that its test files have now. */
export function followRenames(check: string | undefined, { changes }: Frozen): string | undefined {
  return changes.reduce(
    (text, { oldPath, path }) => (oldPath === path ? text : text?.replaceAll(oldPath, () => path)),
    check,
  );
}
