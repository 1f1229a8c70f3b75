import { commonAncestor } from '../../host/git/run.ts';
import type { Change } from '../../host/git/trees.ts';
import { pathsOf } from '../../host/git/trees.ts';
import type { Finding } from '../../proof/findings.ts';
import { hunksOf, squeezed } from '../../proof/hunks.ts';
import { type Evidence, isPaperwork, liveTasks } from '../evidence.ts';
import type { Plan } from '../plan/plan.ts';
import { taskUnit } from '../unit.ts';

/**
 * No check would notice that the review, or the resolving of a conflict, has taken such a task's work out. A later task
 * may do so: a plan can put up scaffolding and take it down again.
 */
export async function undoneTasks(evidence: Evidence, plan: Plan): Promise<Finding[]> {
  const { head, spec } = evidence;
  const tasks = liveTasks(evidence, plan);
  const unchecked = tasks.filter(({ check, done }) => check === undefined && done);
  const built = tasks.flatMap(({ id }) => evidence.sessionsOf(taskUnit(id))).at(-1)?.to;
  if (unchecked.length === 0 || !built) return [];
  const landing = new Set((await evidence.diff(await evidence.forkPoint(), head.id)).map(({ path }) => path));
  const since = (await evidence.diff(built, head.id)).filter(({ path }) => !isPaperwork(spec, path));
  const undone = new Set(pathsOf(since.filter(({ path }) => !landing.has(path))));
  if (undone.size === 0) return [];

  const findings: Finding[] = [];
  for (const { id } of unchecked) {
    const sessions = evidence.sessionsOf(taskUnit(id));
    const [from, to] = [sessions[0]?.from, sessions.at(-1)?.to];
    if (!from || !to) continue;
    const paths = (await evidence.diff(from, to)).map(({ path }) => path).filter((path) => !isPaperwork(spec, path));
    if (paths.some((path) => undone.has(path)) && !paths.some((path) => landing.has(path)))
      findings.push({ kind: 'changed-task', message: `the work of ${id} has been undone`, since: built, paths });
  }
  return findings;
}

/** A merge that a session settles with `-s ours`, or by checking out its own side, reverts other people's commits. */
export async function undoneBase(evidence: Evidence): Promise<Finding[]> {
  const { head, objects, origin, spec } = evidence;
  const fork = await evidence.forkPoint();
  const since = fork === origin ? '' : await commonAncestor(objects.cwd, origin, fork);
  if (!since) return [];
  const landing = new Map((await evidence.diff(fork, head.id)).map((change) => [change.oldPath, change]));
  const paths: string[] = [];
  for (const theirs of await evidence.diff(since, fork)) {
    const ours = landing.get(theirs.path);
    if (!ours || isPaperwork(spec, theirs.path)) continue;
    const isPutBack = ours.after?.id === theirs.before?.id && ours.path === theirs.oldPath;
    if (isPutBack || (await reversesAHunk(evidence, theirs, ours))) paths.push(theirs.path);
  }
  if (paths.length === 0) return [];
  const message = `undid what the base has changed in: ${paths.slice(0, 10).join(', ')}`;
  return [{ kind: 'undone-base', message, since: fork, paths }];
}

/** Taking one's own side of a file also drops the other side's changes that were in no conflict. */
async function reversesAHunk({ objects }: Evidence, theirs: Change, ours: Change): Promise<boolean> {
  const keyOf = (from: string[], to: string[]): string => JSON.stringify([squeezed(from), squeezed(to)]);
  const undoing = new Set((await hunksOf(objects, ours)).map(({ removed, added }) => keyOf(added, removed)));
  return (await hunksOf(objects, theirs)).some(
    ({ removed, added }) => squeezed(removed) !== squeezed(added) && undoing.has(keyOf(removed, added)),
  );
}
