import type { Commit } from '../../host/git/objects.ts';
import { git, isAncestor, signsCommits } from '../../host/git/run.ts';
import { trialMerge } from '../../host/git/trees.ts';
import { keepCommit } from '../../host/git/worktree.ts';
import { oneLine, shellQuote, shortSha } from '../../host/text/text.ts';
import { isPaperwork } from '../../units/evidence.ts';
import type { Finding } from '../decide.ts';
import type { RunFacts, RunWith } from '../run.ts';

// The commit at which a run began belongs to the base and to the branch, and either side may rewrite it.

/** A first session's `git commit --amend` rewrites a commit of the base. */
export async function hasAmendedBase(run: RunFacts, head: Commit): Promise<boolean> {
  const { branch, ready } = run;
  const log = await branch.log(ready.origin, head);
  const [first] = log.keys();
  if (!first || log.has(ready.origin) || !(await isAmendOfOrigin(run, first))) return false;
  return isAncestor(branch.objects.cwd, ready.origin, run.baseRef);
}

/** Merging the two versions would conflict with nobody, so the branch's commits are put back on top of the original. */
export async function undoAmendOfBase(run: RunWith<'journal' | 'work'>, head: Commit): Promise<void> {
  const { branch, ready, history, journal, work } = run;
  const { objects } = branch;
  const commits = [...(await branch.log(ready.origin, head)).keys()];
  const [first] = commits;
  const signs = await signsCommits(objects.cwd);
  const copies = new Map<string, string>();
  for (const id of commits) {
    const { parents, tree } = (await objects.commit(id)) as Commit;
    const onto = id === first ? [ready.origin] : parents.map((parent) => copies.get(parent) ?? parent);
    const args = ['commit-tree', ...(signs ? ['-S'] : []), ...onto.flatMap((parent) => ['-p', parent]), tree];
    const text = await rawCommit(run, id);
    copies.set(id, await git(objects.cwd, args, { input: text.slice(text.indexOf('\n\n') + 2) }));
  }
  const what = `the branch as it was: it had amended a commit of ${history.started.base}, and now builds on it`;
  journal.record({ type: 'saved', ref: await keepCommit(objects.cwd, history.id, head.id), what });
  await git(objects.cwd, ['update-ref', `refs/heads/${branch.name}`, copies.get(head.id) ?? head.id, head.id]);
  work.touched();
}

async function rawCommit({ branch }: RunFacts, id: string): Promise<string> {
  return (await branch.objects.read(id))?.bytes.toString() ?? '';
}

/** An amend keeps the parents, the author with the date, and the changes. A reset loses those, and needs a real merge. */
async function isAmendOfOrigin(run: RunFacts, id: string): Promise<boolean> {
  const { branch, ready } = run;
  const lineage = async (commit: string): Promise<string | undefined> =>
    /^(?:parent .*\n)*author .*/m.exec(await rawCommit(run, commit))?.[0];
  if ((await lineage(id)) !== (await lineage(ready.origin))) return false;
  const parent = (await branch.objects.commit(id))?.parents[0];
  for (const { path, before } of parent && (await branch.objects.commit(parent))
    ? await branch.diff(parent, ready.origin)
    : [])
    if ((await branch.objects.file(id, path))?.id === before?.id) return false;
  return true;
}

/** The branch still holds what a reset or an amend took off the base, and landing would put it back. */
export async function droppedFromBase(run: RunFacts, head: Commit, base: string): Promise<Finding | undefined> {
  const { branch, ready, history } = run;
  const { cwd } = branch.objects;
  const { spec, worktree, base: name } = history.started;
  if (base === ready.origin || !(await branch.log(ready.origin, head)).has(ready.origin)) return undefined;
  if (await isAncestor(cwd, ready.origin, base)) return undefined;
  const { tree, conflicts } = await trialMerge(cwd, base, ready.origin);
  const paths = (await branch.diff(base, tree))
    .map(({ path }) => path)
    .filter((path) => !conflicts.includes(path) && !isPaperwork(spec, path));
  if (paths.length === 0) return undefined;
  const rebase = `git -C ${shellQuote(worktree)} rebase --onto ${shellQuote(name)} ${shortSha(ready.origin)}`;
  return {
    kind: 'blocked',
    why: `${name} was rewritten after the run began, and landing would bring back what it dropped, in: ${oneLine(paths.join(', '), 400)}\nTo leave that out, type: ${rebase}`,
  };
}
