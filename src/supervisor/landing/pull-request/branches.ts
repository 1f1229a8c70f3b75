import type { Commit } from '../../../host/git/objects.ts';
import { isAncestor } from '../../../host/git/run.ts';
import { shellQuote, shortSha } from '../../../host/text/text.ts';
import { Escalation, forkOf, type RunFacts } from '../../run.ts';
import { compareWithBase, type Incoming, type Merging, mergeIn, openConflicts } from '../merge-in.ts';
import { treeToLand } from '../squash.ts';
import type { RemoteBranches } from './remote.ts';
import { behind, type Step } from './step.ts';

/** The step that merges `commit` into the branch, or undefined if the branch has it. */
export async function mergeStep(
  run: Merging,
  head: Commit,
  commit: string,
  incoming?: Incoming,
): Promise<Step | undefined> {
  const finding = await compareWithBase(run, head, commit, incoming);
  if (finding.kind === 'ready') return undefined;
  const merge = finding.kind === 'behind' ? mergeIn : openConflicts;
  return { finding, act: () => merge(run, head, commit, incoming) };
}

/** Whether the remote's feature branch, at `tip`, holds just what `head` would land. */
export async function isPublished(run: RunFacts, head: Commit, tip: string): Promise<boolean> {
  if (!run.history.options.squash) return tip === head.id;
  const { objects } = run.branch;
  const fork = await forkOf(run, head);
  const isSame = (await objects.commit(tip))?.tree === (await treeToLand(run, head, fork));
  return isSame && (await isAncestor(objects.cwd, fork, tip));
}

/** The step that brings in what the remote's feature branch has at `tip`, so that a push needs no force. */
export async function pullStep(
  run: Merging,
  remote: RemoteBranches,
  head: Commit,
  tip: string,
): Promise<Step | undefined> {
  const { history, branch, journal } = run;
  const { cwd } = branch.objects;
  const { pushed, pulled } = history.pr;
  if (await isAncestor(cwd, tip, head.id)) return undefined;
  const name = `${remote.featureRemote.name}/${branch.name}`;

  if (pushed.has(tip)) {
    const kept = await Promise.all([...pulled].map((commit) => isAncestor(cwd, commit, head.id)));
    // The next squash follows it, so the branch need not.
    if (history.options.squash && kept.every(Boolean)) return undefined;
    // The branch was amended after cplat pushed it. Its new tree supersedes the old, unless that drops someone's work.
    const incoming: Incoming = { name, purpose: 'pull', superseded: kept.every(Boolean) };
    return incoming.superseded ? behind(() => mergeIn(run, head, tip, incoming)) : mergeStep(run, head, tip, incoming);
  }
  const lastPushed = [...pushed].at(-1);
  if (pulled.has(tip)) {
    // Their commits build on a squash. Until the branch has that in its history, all its files would seem added twice.
    const untied = lastPushed && history.squashed.has(lastPushed) && !(await isAncestor(cwd, lastPushed, head.id));
    return untied
      ? behind(() => mergeIn(run, head, lastPushed, { name, purpose: 'pull', superseded: true }))
      : mergeStep(run, head, tip, { name, purpose: 'pull' });
  }

  if (lastPushed && !(await isAncestor(cwd, lastPushed, tip))) {
    const inWorktree = `git -C ${shellQuote(history.started.worktree)}`;
    throw new Escalation(
      'decision',
      `someone rewrote ${name}: it is at ${shortSha(tip)}, without the commits that cplat pushed`,
      [`Take theirs: ${inWorktree} reset --keep ${tip}`, `Or keep both: ${inWorktree} merge ${tip}`].join('\n'),
    );
  }
  return behind(() => journal.record({ type: 'pr.pulled', commit: tip }));
}
