import { type Evidence, isPaperwork, taskAt, tasksAt } from '../evidence.ts';
import { passesOnFrozenCode } from '../guard/refusal.ts';
import type { Task } from '../plan/plan.ts';
import { taskUnit } from '../unit.ts';

/** With no check that went from red to green, the only proof of work is a change. */
export async function isBareTick(evidence: Evidence, task: Task): Promise<boolean> {
  const { freeze, head } = evidence;
  // A check that turns green on the same project is flaky, or leans on an ignored file.
  if (task.check !== undefined && freeze?.proven.includes(task.id))
    return (await evidence.diff(freeze.commit, head.id)).every(({ path }) => isPaperwork(evidence.spec, path));
  if ((await wasFinishedAtFreeze(evidence, task)) || (await hasOwnWork(evidence, task))) return false;
  return task.check === undefined || passesOnFrozenCode(evidence, task.check);
}

/** `red-tests` lets a check pass only for a finished task, and only once it has failed on the code from before. */
async function wasFinishedAtFreeze(evidence: Evidence, { id, check }: Task): Promise<boolean> {
  const { freeze, start, skipped, derived } = evidence;
  if (!freeze || check === undefined || skipped.has('red-tests') || derived.has('red-tests')) return false;
  const frozen = await taskAt(evidence, freeze.commit, id);
  if (!frozen?.done || frozen.check !== check) return false;
  const changes = await evidence.diff(start, freeze.commit);
  return changes.some(({ path }) => !isPaperwork(evidence.spec, path) && !evidence.isTest(path));
}

/** Whether work done for this task, and still on the branch, changes a file other than the spec and the plan. */
async function hasOwnWork(evidence: Evidence, task: Task): Promise<boolean> {
  const { head, start, origin, objects } = evidence;
  const fromBase = new Map((await evidence.diff(origin, await evidence.forkPoint())).map((c) => [c.path, c.after?.id]));
  const changesProject = async (from: string, to: string, testsCount = true): Promise<boolean> => {
    for (const { path, before, after } of await evidence.diff(from, to)) {
      if (isPaperwork(evidence.spec, path) || (!testsCount && evidence.isTest(path))) continue;
      const now = (await objects.file(head.id, path))?.id;
      if (fromBase.has(path) && fromBase.get(path) === now) continue;
      // A change that was later undone, or reset away, is no work.
      if (to === head.id || now === after?.id || now !== before?.id) return true;
    }
    return false;
  };

  const commits = await evidence.commits();
  if (commits.includes(evidence.lastSettled) && (await changesProject(evidence.lastSettled, head.id))) return true;
  const sessions = evidence.sessionsOf(taskUnit(task.id));
  for (const { from, to } of sessions) if (await changesProject(from, to)) return true;

  for (const id of commits.slice(commits.indexOf(start) + 1).reverse()) {
    const parent = (await objects.commit(id))?.parents[0];
    const ticked = parent ? await tickedBetween(evidence, parent, id) : [];
    if (!parent || !ticked.includes(task.id)) continue;
    // A tick that comes with the red tests does not make them this task's work.
    const isOfRedTests = commits.indexOf(id) <= commits.indexOf(evidence.freeze?.commit ?? '');
    return ticked.length === 1 && changesProject(parent, id, !isOfRedTests);
  }
  return false;
}

async function tickedBetween(evidence: Evidence, from: string, to: string): Promise<string[]> {
  const doneAt = async (commit: string): Promise<string[]> =>
    (await tasksAt(evidence, commit)).filter(({ done }) => done).map(({ id }) => id);
  const before = new Set(await doneAt(from));
  return (await doneAt(to)).filter((id) => !before.has(id));
}
