import { type TreeEntry, writeBlob } from '../../host/git/trees.ts';
import { mentions } from '../../host/text/mentions.ts';
import { blobText } from '../../proof/hunks.ts';
import { testChanges, testTextAt, withInlineTests } from '../../proof/suite/test-changes.ts';
import { casesIn, withoutCases } from '../../proof/syntax/cases.ts';
import { type Evidence, pathsNamedIn } from '../evidence.ts';
import type { Task } from '../plan/plan.ts';
import { taskUnit } from '../unit.ts';
import { criteriaOf, namesFile, plannedTasks } from './check-files.ts';

/** The edits that take out of `tree` the tests that were written for skipped tasks, and for no other. */
export async function withoutSkippedTests(
  evidence: Evidence,
  tree: string,
): Promise<Map<string, TreeEntry | undefined>> {
  const { freeze, head, objects, skipped, start } = evidence;
  const edits = new Map<string, TreeEntry | undefined>();
  if (skipped.size === 0) return edits;
  const commit = freeze?.commit ?? head.id;
  const tasks = (await plannedTasks(evidence)).filter(({ check }) => check !== undefined);
  const onlySkipped = (owns: (task: Task) => boolean): boolean => {
    const owners = tasks.filter(owns);
    return owners.length > 0 && owners.every(({ id }) => skipped.has(taskUnit(id)));
  };
  const runs = ({ check = '' }: Task, name: string): boolean => pathsNamedIn(check).includes(name);

  for (const { path, before, after, inline } of await testChanges(evidence, start, commit)) {
    const now = (await objects.file(tree, path))?.bytes.toString();
    if (!after || now === undefined) continue;
    const [old, written] = [await blobText(objects, before), await testTextAt(evidence, commit, path)];
    const oldNames = (await casesIn(path, old)).map(({ name }) => name);
    const names = (await casesIn(path, written)).map(({ name }) => name).filter((name) => !oldNames.includes(name));
    const whole = onlySkipped(
      (task) =>
        namesFile(task.check ?? '', path) ||
        names.some((name) => runs(task, name)) ||
        criteriaOf(task).some((id) => mentions(written, id) && !mentions(old, id)),
    );
    if (whole && !inline) {
      edits.set(path, before);
      continue;
    }
    const isTheirs = (name: string): boolean =>
      names.includes(name) &&
      onlySkipped((task) => runs(task, name) || criteriaOf(task).some((id) => mentions(name, id)));
    const text = await (whole ? withInlineTests(path, now, old) : withoutCases(path, now, isTheirs));
    if (text !== now) edits.set(path, { mode: after.mode, id: await writeBlob(objects.cwd, text) });
  }
  return edits;
}
