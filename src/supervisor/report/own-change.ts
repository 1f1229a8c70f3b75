import type { Commit } from '../../host/git/objects.ts';
import { git } from '../../host/git/run.ts';
import { plural } from '../../host/text/text.ts';
import { type Change, diffstatOf, readChange } from '../../proof/report/change.ts';
import { forkOf, type RunFacts } from '../run.ts';

/** The newest of others' commits in `head`. Once the base holds the branch, a merge base no longer tells. */
async function lastOfOthers(run: RunFacts, head: Commit): Promise<string> {
  const { origin } = run.ready;
  const log = await git(run.branch.objects.cwd, ['rev-list', '--topo-order', '--parents', `${origin}..${head.id}`]);
  const parentsOf = new Map(log.split('\n').map((line) => [line.split(' ')[0] ?? '', line.split(' ').slice(1)]));
  const fork = await forkOf(run, head);
  if (parentsOf.has(fork)) return fork;
  // Whatever builds on the run's first commit is its own, and the rest came in with a merge of the base.
  let first = head.id;
  for (let commit = head.id; parentsOf.has(commit); commit = parentsOf.get(commit)?.[0] ?? '') first = commit;
  const own = new Set([first]);
  for (const [commit, parents] of [...parentsOf].reverse()) if (parents.some((id) => own.has(id))) own.add(commit);
  return parentsOf.keys().find((commit) => commit !== '' && !own.has(commit)) ?? origin;
}

/** What the run changed, without what others landed meanwhile. */
export async function ownChange(run: RunFacts, head: Commit): Promise<Change> {
  return readChange(run.branch.objects.cwd, await lastOfOthers(run, head), head.id);
}

/** `3 files, +40 -2`. */
export async function shortDiffstat(run: RunFacts, head: Commit): Promise<string> {
  // A squash may have left the paperwork out.
  const [squashed = head.id] = [...run.history.squashed].findLast(([, from]) => from === head.id) ?? [];
  const last = run.history.options.squash ? squashed : head.id;
  const change = await readChange(run.branch.objects.cwd, await lastOfOthers(run, head), last);
  const { files, insertions, deletions } = diffstatOf(change);
  return `${plural(files, 'file')}, +${insertions} -${deletions}`;
}
