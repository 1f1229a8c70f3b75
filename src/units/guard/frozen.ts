import { editTree, type TreeEntry, trialMerge } from '../../host/git/trees.js';
import { type Evidence, pathsNamedIn } from '../evidence.js';
import type { Task } from '../plan/plan.js';
import { mentions } from '../source/mentions.js';
import { taskUnit } from '../unit.js';
import { namesFile, plannedTasks, withFileRenamed } from './check-files.js';
import { testNames } from './skip-markers.js';
import { blobText, reversed, type TestChange, testChanges, testTextAt, withTestsOf } from './test-changes.js';

/** The freeze, as the guard holds the branch to it. */
export interface Frozen {
  tree: string;
  /** Where the freeze and the base changed the same lines, `tree` has the base's file, and this has the freeze's. */
  contested: Map<string, TreeEntry | undefined>;
  tasks: Task[];
  /** How the branch's tests differ from that tree's. */
  changes: TestChange[];
}

/** A commit's tree with what the branch has since taken from the base, which is not the branch's doing. */
export async function withBaseChanges(evidence: Evidence, commit: string): Promise<Pick<Frozen, 'tree' | 'contested'>> {
  const { objects } = evidence;
  const fork = await evidence.forkPoint();
  if (fork === evidence.origin) return { tree: (await objects.commit(commit))?.tree ?? commit, contested: new Map() };
  const { tree, conflicts } = await trialMerge(objects.cwd, commit, fork);
  const sides = conflicts.length > 0 ? await evidence.diff(commit, fork) : [];
  const clashing = sides.filter(({ path }) => conflicts.includes(path));
  return {
    tree: await editTree(objects.cwd, tree, new Map(clashing.map(({ path, after }) => [path, after]))),
    contested: new Map(clashing.map(({ path, before }) => [path, before])),
  };
}

/** The tests that the branch has written or changed. */
export async function testsWritten(evidence: Evidence): Promise<TestChange[]> {
  return testChanges(evidence, (await withBaseChanges(evidence, evidence.start)).tree, evidence.head.id);
}

/** The changes to tests that were made for skipped tasks and for no other. */
export async function testsOfSkippedTasks(evidence: Evidence): Promise<TestChange[]> {
  const { freeze, head, skipped, start } = evidence;
  if (skipped.size === 0) return [];
  const commit = freeze?.commit ?? head.id;
  const tasks = await plannedTasks(evidence);
  const theirs: TestChange[] = [];
  for (const change of await testChanges(evidence, start, commit)) {
    const [before, after] = [await blobText(evidence, change.before), await testTextAt(evidence, commit, change.path)];
    const old = testNames(change.path, before);
    const names = testNames(change.path, after).filter((name) => !old.includes(name));
    const owns = ({ check = '', covers }: Task): boolean =>
      namesFile(check, change.path) ||
      pathsNamedIn(check).some((word) => names.includes(word)) ||
      covers.some((id) => /^AC/i.test(id) && mentions(after, id) && !mentions(before, id));
    const owners = tasks.filter((task) => task.check !== undefined && owns(task));
    if (owners.length > 0 && owners.every(({ id }) => skipped.has(taskUnit(id)))) theirs.push(change);
  }
  return theirs;
}

export async function readFrozen(evidence: Evidence): Promise<Frozen> {
  const { freeze, start } = evidence;
  // Where no red test was written, no session before the tasks had a reason to touch the tests.
  const carried = await withBaseChanges(evidence, freeze?.proven.length ? freeze.commit : start);
  const tree = await withTestsOf(evidence, carried.tree, (await testsOfSkippedTasks(evidence)).map(reversed));
  const tasks = (await plannedTasks(evidence)).filter(({ id }) => !evidence.skipped.has(taskUnit(id)));
  return { ...carried, tree, tasks, changes: await testChanges(evidence, tree, evidence.head.tree) };
}

/** A frozen check, with the names that its test files have now. */
export function followRenames(check: string, { changes }: Frozen): string {
  return changes.reduce((text, { oldPath, path }) => withFileRenamed(text, oldPath, path), check);
}
