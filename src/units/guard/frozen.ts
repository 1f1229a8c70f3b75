import { editTree, type TreeEntry, trialMerge } from '../../host/git/trees.ts';
import type { Revision } from '../../proof/subject.ts';
import { type TestChange, testChanges } from '../../proof/suite/test-changes.ts';
import type { Evidence } from '../evidence.ts';
import type { Task } from '../plan/plan.ts';
import { taskUnit } from '../unit.ts';
import { plannedTasks, withFileRenamed } from './check-files.ts';
import { withoutSkippedTests } from './skipped-tests.ts';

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

export async function readFrozen(evidence: Evidence): Promise<Frozen> {
  const { freeze, start } = evidence;
  // Where no red test was written, no session before the tasks had a reason to touch the tests.
  const carried = await withBaseChanges(evidence, freeze && evidence.testsFrozen ? freeze.commit : start);
  const tree = await editTree(evidence.objects.cwd, carried.tree, await withoutSkippedTests(evidence, carried.tree));
  const tasks = (await plannedTasks(evidence)).filter(({ id }) => !evidence.skipped.has(taskUnit(id)));
  return { ...carried, tree, tasks, changes: await testChanges(evidence, tree, evidence.head.tree) };
}

/** A frozen check, with the names that its test files have now. */
export function followRenames(check: string, { changes }: Frozen): string {
  return changes.reduce((text, { oldPath, path }) => withFileRenamed(text, oldPath, path), check);
}

/** The older tests that the plan, as it was frozen, lets its tasks change. */
export async function revisionsIn(evidence: Evidence): Promise<Revision[]> {
  return (await plannedTasks(evidence)).flatMap(({ id, title, revises }) =>
    revises.map((glob) => ({ glob, reason: `${id}: ${title}` })),
  );
}
