import { Refusal } from '../../host/errors.ts';
import type { Commit } from '../../host/git/objects.ts';
import { editTree, type TreeEntry } from '../../host/git/trees.ts';
import { oneLine } from '../../host/text/text.ts';
import type { EventOf } from '../../ledger/run-events.ts';
import type { Evidence } from '../../units/evidence.ts';
import { withPlannedTests } from '../../units/guard/check-files.ts';
import { withoutSkippedTests } from '../../units/guard/skipped-tests.ts';
import { appendTask, type Plan } from '../../units/plan/plan.ts';
import { idKey } from '../../units/source/list.ts';
import { tickItems } from '../../units/source/source.ts';
import { kindOf, planPath, reviewPath, taskUnit } from '../../units/unit.ts';
import { evidenceFor, type Run } from '../run.ts';
import { commitFiles, type OwnCommit } from './own-commit.ts';

// Commits that cplat makes itself. Each is worked out from the ledger and the branch alone, so one that a crash cut
// short is found again, and one that is done is not.

type Chore = Pick<EventOf<'commit'>, 'purpose' | 'unit'> & Omit<OwnCommit, 'skipHooks'>;

function redTestsRemain({ history }: Run, plan: Plan | undefined): boolean {
  return plan?.tasks.some(({ id, check }) => check !== undefined && !history.checkpoints.has(taskUnit(id))) ?? false;
}

/** Does the next chore that is due, and says whether there was one. */
export async function doChore(
  run: Run,
  head: Commit,
  plan: Plan | undefined,
  openUnit: string | undefined,
): Promise<boolean> {
  if (run.workplace.isMerging() && openUnit && kindOf(openUnit) === 'task' && run.history.skipped.has(openUnit))
    await run.workplace.setAside(`a merge that ${openUnit} left unfinished`);
  if (!plan || run.workplace.isMerging()) return false;
  const chore =
    (await tickList(run, head, plan)) ??
    (await dropSkippedTask(run, head)) ??
    (await addRework(run, head, plan)) ??
    (await clearStaleReview(run, head, openUnit));
  if (!chore) return false;
  const { purpose, unit, files } = chore;
  const skipHooks = redTestsRemain(run, plan);
  if (files.size > 0) await commitFiles(run.workplace, { ...chore, skipHooks }, run.benches.checkouts.stepOptions);
  const commit = (await run.branch.head()).id;
  // A hook may undo the change. Only a skip is remembered as done, so any other chore would come round for ever.
  if (commit === head.id && purpose !== 'skip') return false;
  run.journal.record({ type: 'commit', purpose, unit, parent: head.id, commit });
  return true;
}

/** An item is ticked once every task that covers it has its checkpoint. */
async function tickList({ source, history, branch }: Run, head: Commit, plan: Plan): Promise<Chore | undefined> {
  if (source.format === 'spec') return undefined;
  const { path } = history.started.spec;
  const isDone = (id: string): boolean => {
    const checkpoint = history.checkpoints.get(taskUnit(id));
    return checkpoint !== undefined && checkpoint.skipped === undefined;
  };
  const covered = new Set(plan.tasks.flatMap(({ covers }) => covers.map(idKey)));
  for (const { id, covers } of plan.tasks) if (!isDone(id)) for (const item of covers) covered.delete(idKey(item));
  try {
    const items = covered.size > 0 ? (await branch.sourceAt(head.id, path))?.items : undefined;
    const due = items?.filter(({ id, done }) => !done && covered.has(idKey(id))).map(({ id }) => id) ?? [];
    const file = due.length > 0 ? await branch.objects.file(head.id, path) : undefined;
    if (!file) return undefined;
    // latin1 would garble the reader's view, and `decode` would drop a byte order mark.
    const files = new Map([[path, tickItems(path, file.bytes.toString(), due)]]);
    return { purpose: 'tick', message: `chore: tick ${oneLine(due.join(', '), 50)}`, files };
  } catch (error) {
    // A session has broken the list. The guard flags that.
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

async function dropSkippedTask(run: Run, head: Commit): Promise<Chore | undefined> {
  const { history, branch, workplace } = run;
  const unit = [...history.skipped].find((id) => kindOf(id) === 'task' && !history.testsDropped.has(id));
  if (!unit) return undefined;
  // Once another unit has had a session, it may have built on the work.
  const wasLastWorkedOn = history.sessions.at(-1)?.started.unit === unit;
  if (wasLastWorkedOn) await workplace.setAside(`unfinished work on ${unit}`);
  const evidence = await withPlannedTests(evidenceFor(run, head, unit));
  const undone = wasLastWorkedOn ? await withoutWorkOf(evidence, unit) : new Map();
  const tests = await withoutSkippedTests(evidence, await editTree(branch.objects.cwd, head.tree, undone));
  const files = new Map([...undone, ...tests]);
  return { purpose: 'skip', unit, message: `chore: drop skipped ${oneLine(unit, 40)}`, files };
}

/** The edits that undo the unit's sessions, whose code nothing has proved. A file that someone else has changed stays. */
async function withoutWorkOf(evidence: Evidence, unit: string): Promise<Map<string, TreeEntry | undefined>> {
  const { objects, head, origin } = evidence;
  const fromBase = new Set((await evidence.diff(origin, await evidence.forkPoint())).map(({ path }) => path));
  const edits = new Map<string, TreeEntry | undefined>();
  for (const { from, to } of evidence.sessionsOf(unit).reverse()) {
    for (const { path, oldPath, before, after } of await evidence.diff(from, to)) {
      const now = edits.has(path) ? edits.get(path) : await objects.file(head.id, path);
      if (fromBase.has(path) || now?.id !== after?.id) continue;
      edits.set(path, undefined).set(oldPath, before);
    }
  }
  return edits;
}

async function addRework({ history, branch, ready }: Run, head: Commit, plan: Plan): Promise<Chore | undefined> {
  if (history.reworks.length === 0) return undefined;
  const path = planPath(history.started.spec.dir);
  // The plan may come from an earlier run of the spec, with rework of its own.
  const inherited = await branch.planAt(ready.commit, path);
  const taken = inherited?.ok
    ? inherited.plan.tasks.map(({ id }) => Number(/^rework-(\d{1,6})$/.exec(id)?.[1] ?? 0))
    : [];
  const idOf = (index: number): string => `rework-${Math.max(0, ...taken) + index + 1}`;
  const due = history.reworks.findIndex((_, index) => !plan.tasks.some(({ id }) => id === idOf(index)));
  const reason = history.reworks[due];
  const file = reason === undefined ? undefined : await branch.objects.file(head.id, path);
  if (reason === undefined || !file || !(await branch.planAt(head.id, path))?.ok) return undefined;
  const task = { id: idOf(due), title: oneLine(reason, 72), notes: `The operator sent the work back: ${reason}` };
  return {
    purpose: 'rework',
    message: `docs: add ${task.id} to the plan`,
    files: new Map([[path, appendTask(file.bytes.toString(), task)]]),
  };
}

/** A review counts only if it was written after the last task, so any earlier one is taken away first. */
async function clearStaleReview(
  { history, branch, ready }: Run,
  head: Commit,
  openUnit: string | undefined,
): Promise<Chore | undefined> {
  const path = reviewPath(history.started.spec.dir);
  // Without a review, a `fail` only says that a gate could not be mended. After `resume`, the gates speak again.
  const current = history.reviewBegun && (ready.rules.review || !history.retried.has('verification'));
  if (openUnit !== 'verification' || current || !(await branch.objects.file(head.id, path))) return undefined;
  return history.reviewInherited
    ? undefined
    : { purpose: 'review', message: 'docs: remove the outdated review', files: new Map([[path, undefined]]) };
}
