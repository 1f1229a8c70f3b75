import { git, tryGit } from '../../host/git/run.js';
import { type Evidence, isPaperwork, liveTasks, taskAt } from '../evidence.js';
import type { Plan } from '../plan/plan.js';
import { taskUnit } from '../unit.js';
import type { Finding } from './flags.js';

/** No check would notice that a review, a later task or the resolving of a conflict has taken such a task's work out. */
export async function undoneTasks(evidence: Evidence, plan: Plan): Promise<Finding[]> {
  const { head, objects, spec } = evidence;
  const findings: Finding[] = [];
  const landing = new Set((await evidence.diff(await evidence.forkPoint(), head.id)).map(({ path }) => path));
  const unchecked = liveTasks(evidence, plan).filter(({ check, done }) => check === undefined && done);
  // One process for the whole branch settles the usual case, which spares one for each task.
  if (unchecked.length === 0 || (await pathsEverTouched(evidence)).every((path) => landing.has(path))) return [];
  for (const { id } of unchecked) {
    const sessions = evidence.sessionsOf(taskUnit(id));
    const [from, to] = [sessions[0]?.from, sessions.at(-1)?.to];
    if (!from || !to || !(await taskAt(evidence, to, id))?.done) continue;
    const work = (await evidence.diff(from, to)).filter(({ path }) => !isPaperwork(spec, path));
    let remains = work.length === 0;
    for (const { path, after } of work)
      remains ||= landing.has(path) || (await objects.file(head.id, path))?.id === after?.id;
    if (remains) continue;
    const paths = work.map(({ path }) => path);
    if ((await evidence.diff(to, head.id)).some(({ oldPath, path }) => oldPath !== path && paths.includes(oldPath)))
      continue;
    findings.push({ kind: 'changed-task', message: `the work of ${id} has been undone`, since: to, paths });
  }
  return findings;
}

async function pathsEverTouched({ objects, origin, head, spec }: Evidence): Promise<string[]> {
  const log = ['log', '--format=', '--name-only', '--no-renames', '--no-show-signature', '-z'];
  const paths = await git(objects.cwd, [...log, `${origin}..${head.id}`, '--']);
  return paths.split('\0').filter((path) => path && !isPaperwork(spec, path));
}

/** A merge that a session settles with `-s ours`, or by checking out its own side, reverts other people's commits. */
export async function undoneBase(evidence: Evidence): Promise<Finding[]> {
  const { head, objects, origin, spec } = evidence;
  const fork = await evidence.forkPoint();
  const since = fork === origin ? '' : (await tryGit(objects.cwd, ['merge-base', origin, fork])).stdout.trim();
  if (!since) return [];
  const landing = new Map((await evidence.diff(fork, head.id)).map((change) => [change.oldPath, change]));
  const paths = (await evidence.diff(since, fork))
    .filter(
      ({ path, before }) =>
        !isPaperwork(spec, path) && landing.has(path) && landing.get(path)?.after?.id === before?.id,
    )
    .filter(({ path, oldPath }) => landing.get(path)?.path === oldPath)
    .map(({ path }) => path);
  if (paths.length === 0) return [];
  const message = `undid what the base has changed in: ${paths.slice(0, 10).join(', ')}`;
  return [{ kind: 'undone-base', message, since: fork, paths }];
}
