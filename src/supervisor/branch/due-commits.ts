import { ignoreRefusal } from '../../host/errors.ts';
import type { Commit } from '../../host/git/objects.ts';
import { editTree, type TreeEntry } from '../../host/git/trees.ts';
import { oneLine } from '../../host/text/text.ts';
import type { EventOf } from '../../ledger/run-events.ts';
import type { Evidence } from '../../units/evidence.ts';
import { withPlannedTests } from '../../units/guard/check-files.ts';
import { withoutSkippedTests } from '../../units/guard/skipped-tests.ts';
import { appendTask, type Plan } from '../../units/plan/plan.ts';
import { idKey, newItems } from '../../units/source/list.ts';
import { partsIn, tickItems } from '../../units/source/source.ts';
import { kindOf, planPath, reviewPath, taskUnit } from '../../units/unit.ts';
import type { RunFacts } from '../run.ts';
import type { History } from '../state/history.ts';
import { evidenceFor, type Judging } from './evidence.ts';
import type { OwnCommit } from './own-commit.ts';

type Draft = Pick<EventOf<'commit'>, 'purpose' | 'unit'> &
  Omit<OwnCommit, 'skipHooks'> & {
    /** What the uncommitted edits are, where they must be cleared away first. */
    setAside?: string;
  };
export type DueCommit = Draft & OwnCommit;

/** A pre-commit hook would refuse them. `finishing` is a unit whose work the commit holds. */
export function redTestsRemain({ checkpoints }: History, plan: Plan | undefined, finishing?: string): boolean {
  const isOpen = (unit: string): boolean => unit !== finishing && !checkpoints.has(unit);
  return plan?.tasks.some(({ id, check }) => check !== undefined && isOpen(taskUnit(id))) ?? false;
}

/** The next commit that cplat must make itself, if there is one. */
export async function dueCommit(run: Judging, head: Commit, plan: Plan): Promise<DueCommit | undefined> {
  const { undoneCommits } = run.history;
  for (const find of [tickList, dropSkippedTask, addRework, clearStaleReview]) {
    const draft = await find(run, head, plan);
    if (!draft || undoneCommits.has(`${draft.purpose} ${head.id}`)) continue;
    return { ...draft, skipHooks: redTestsRemain(run.history, plan) };
  }
  return undefined;
}

/** An item is ticked once every task that covers it has its checkpoint. */
async function tickList({ source, history, branch }: RunFacts, head: Commit, plan: Plan): Promise<Draft | undefined> {
  if (source.format === 'spec') return undefined;
  const { spec } = history.started;
  const isDone = (id: string): boolean => {
    const checkpoint = history.checkpoints.get(taskUnit(id));
    return checkpoint !== undefined && checkpoint.skipped === undefined;
  };
  const covered = new Set(plan.tasks.flatMap(({ covers }) => covers.map(idKey)));
  for (const { id, covers } of plan.tasks) if (!isDone(id)) for (const item of covers) covered.delete(idKey(item));
  try {
    const items = (covered.size > 0 && (await branch.sourceAt(head.id, spec))?.items) || [];
    const added = new Set(newItems(source.items, items));
    const due = items
      .filter((item) => !item.done && !added.has(item) && covered.has(idKey(item.id)))
      .map(({ id }) => id);
    const files = new Map<string, string>();
    for (const part of due.length > 0 ? partsIn(spec) : []) {
      // latin1 would garble the reader's view, and `decode` would drop a byte order mark.
      const text = (await branch.objects.file(head.id, part.path))?.bytes.toString();
      const ticked = text && tickItems(part, text, due);
      if (ticked && ticked !== text) files.set(part.path, ticked);
    }
    if (files.size === 0) return undefined;
    return { purpose: 'tick', message: `chore: tick ${oneLine(due.join(', '), 50)}`, files };
  } catch (error) {
    // A session has broken the list. The guard flags that.
    return ignoreRefusal(error);
  }
}

async function dropSkippedTask(run: Judging, head: Commit): Promise<Draft | undefined> {
  const { history, branch } = run;
  const unit = [...history.skipped].find((id) => kindOf(id) === 'task' && !history.testsDropped.has(id));
  if (!unit) return undefined;
  // Once another unit has had a session, it may have built on the work.
  const wasLastWorkedOn = history.sessions.at(-1)?.started.unit === unit;
  const evidence = await withPlannedTests(evidenceFor(run, head, unit));
  const undone = wasLastWorkedOn ? await withoutWorkOf(evidence, unit) : new Map();
  const tests = await withoutSkippedTests(evidence, await editTree(branch.objects.cwd, head.tree, undone));
  const files = new Map([...undone, ...tests]);
  return {
    purpose: 'skip',
    unit,
    message: `chore: drop skipped ${oneLine(unit, 40)}`,
    files,
    setAside: wasLastWorkedOn ? `unfinished work on ${unit}` : undefined,
  };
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

async function addRework({ history, branch, ready }: RunFacts, head: Commit, plan: Plan): Promise<Draft | undefined> {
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
async function clearStaleReview({ history, branch, ready }: RunFacts, head: Commit): Promise<Draft | undefined> {
  const path = reviewPath(history.started.spec.dir);
  // Without a review, a `fail` only says that a gate could not be mended. After `resume`, the gates speak again.
  const current = history.reviewBegun && (ready.rules.review || !history.retried.has('verification'));
  if (history.openUnit !== 'verification' || current || !(await branch.objects.file(head.id, path))) return undefined;
  return history.reviewInherited
    ? undefined
    : { purpose: 'review', message: 'docs: remove the outdated review', files: new Map([[path, undefined]]) };
}
