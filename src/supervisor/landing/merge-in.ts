import { join } from 'node:path';
import { writeOrRemove } from '../../host/files/files.ts';
import type { Commit } from '../../host/git/objects.ts';
import { commonAncestor, failureOf, isAncestor, tryGit } from '../../host/git/run.ts';
import { trialMerge } from '../../host/git/trees.ts';
import { oneLine } from '../../host/text/text.ts';
import { requireSigning } from '../branch/signing.ts';
import { withTicket } from '../branch/subjects.ts';
import { withOurTicks } from '../branch/ticks.ts';
import type { Finding } from '../decide.ts';
import { Escalation, type RunFacts, type RunWith } from '../run.ts';

// The base only ever fast-forwards to a verified tree. So when it has moved, it is merged into the branch first.

export type Merging = RunWith<'journal' | 'work' | 'gates'>;

/** What is merged, where it is not the base: the remote's copy of the feature branch. */
export interface Incoming {
  name: string;
  purpose: 'merge' | 'pull';
  /** Only its history is taken, and none of its changes. */
  superseded?: boolean;
}

function theBase({ history }: RunFacts): Incoming {
  return { name: history.started.base, purpose: 'merge' };
}

/** `ready` if the branch holds all of `base`, `behind` if cplat can merge it, and `unmet` if that takes a session. */
export async function compareWithBase(
  run: RunFacts,
  head: Commit,
  base: string,
  { name } = theBase(run),
): Promise<Finding> {
  const { cwd } = run.branch.objects;
  const { origin } = run.ready;
  if (base === origin ? (await run.branch.log(origin, head)).has(origin) : await isAncestor(cwd, base, head.id)) {
    const marked = run.history.sessionsOf('land').length > 0 ? await filesWithConflictMarkers(cwd, base, head.id) : [];
    return marked.length > 0
      ? { kind: 'unmet', why: `Conflict markers are committed in: ${marked.join(', ')}` }
      : { kind: 'ready' };
  }
  const trial = await trialMerge(cwd, head.id, base);
  const settled = await settle(run, head.id, base, trial.conflicts);
  const conflicts = trial.conflicts.filter((path) => !settled.has(path));
  if (conflicts.length === 0) return { kind: 'behind' };
  return {
    kind: 'unmet',
    why: `${name} has moved, and merging it conflicts in: ${oneLine(conflicts.join(', '), 1000)}`,
  };
}

/** What those files among `conflicts` become that need no session: the spec's own, which cplat copied in or ticked. */
async function settle(
  run: RunFacts,
  head: string,
  base: string,
  conflicts: string[],
): Promise<Map<string, Buffer | string>> {
  const { branch, ready, history } = run;
  const settled = new Map<string, Buffer | string>();
  if (conflicts.length === 0) return settled;
  const copiedIn = history.started.adopted ? [] : await branch.diff(ready.origin, ready.commit);
  const shared = (await commonAncestor(branch.objects.cwd, head, base)) || ready.origin;
  for (const path of conflicts) {
    const theirs = await branch.objects.file(base, path);
    // The operator has since committed the file as it was copied in, so the branch's is newer.
    const isOlderCopy = theirs && copiedIn.some((change) => change.path === path && change.after?.id === theirs.id);
    const content = isOlderCopy
      ? (await branch.objects.file(head, path))?.bytes
      : await withOurTicks(run, path, { head, shared }, theirs?.bytes);
    if (content !== undefined) settled.set(path, content);
  }
  return settled;
}

/** Resolves those conflicts in the worktree, and says whether they were the only ones. */
async function resolveOwnFiles(run: Merging, base: string): Promise<boolean> {
  const { work } = run;
  const { worktree } = work;
  if (!work.isMerging()) return false;
  const unmerged = (await worktree.git(['diff', '--name-only', '-z', '--diff-filter=U'])).split('\0').filter(Boolean);
  const settled = await settle(run, (await run.branch.head()).id, base, unmerged);
  if (settled.size === 0) return false;
  for (const [path, content] of settled) writeOrRemove(join(worktree.path, path), content);
  const { passed } = await worktree.tryGit(['add', '--force', '--', ...settled.keys()]);
  return passed && settled.size === unmerged.length;
}

async function filesWithConflictMarkers(cwd: string, base: string, head: string): Promise<string[]> {
  const { stdout } = await tryGit(cwd, [
    'diff-tree',
    '-r',
    '--name-only',
    '-G^(<{7}|>{7}) ',
    '--diff-filter=AM',
    base,
    head,
  ]);
  return stdout.split('\n').filter(Boolean);
}

async function startMerge(
  run: Merging,
  base: string,
  name: string,
  extra: string[],
  subject = `Merge branch '${name}' into ${run.branch.name}`,
): ReturnType<typeof tryGit> {
  const { work, gates } = run;
  await work.setAside(`uncommitted edits, before merging ${name}`);
  const message = withTicket(run.history, subject);
  const args = ['merge', '--no-ff', '--no-edit', '--no-autostash', '--no-squash', ...extra, '-m', message, base];
  try {
    const result = await work.worktree.tryGit(args, gates.options);
    if (result.passed || !(await resolveOwnFiles(run, base)) || !extra.includes('--commit')) return result;
    return await work.worktree.tryGit(['commit', '--quiet', '-m', message], gates.options);
  } finally {
    work.forget();
  }
}

/** cplat's own clean merge, which keeps an approval if it is of the base. */
export async function mergeIn(run: Merging, head: Commit, base: string, incoming = theBase(run)): Promise<void> {
  const { work, journal, branch } = run;
  const { name, purpose, superseded } = incoming;
  if (work.isMerging()) {
    await work.save('an unfinished merge');
    await work.worktree.git(['reset', '--quiet', work.owned ? '--hard' : '--merge']);
    work.touched();
  }
  // Commits on top of the pull request need no merge commit, which would only set CI off again.
  const how = superseded ? ['--strategy=ours'] : purpose === 'pull' ? ['--ff'] : [];
  let result = await startMerge(run, base, name, ['--commit', ...how]);
  // Where people rebase, a commit-msg hook that demands Conventional Commits has never had to let git's own wording pass.
  if (!result.passed && !result.timedOut && (await work.worktree.tryGit(['merge', '--abort'])).passed)
    result = await startMerge(run, base, name, ['--commit', ...how], `chore: merge ${name}`);
  if (!result.passed) {
    await work.worktree.tryGit(['merge', '--abort']);
    await requireSigning(work.worktree, run.gates.options);
    throw new Escalation(
      'environment',
      `git refused to merge ${name} into ${branch.name}`,
      failureOf(['merge'], result).message,
    );
  }
  const merged = await branch.head();
  if (merged.parents[0] === head.id) journal.record({ type: 'commit', purpose, parent: head.id, commit: merged.id });
}

/** Leaves the conflicts in the worktree, for a session to resolve. */
export async function openConflicts(run: Merging, head: Commit, base: string, { name } = theBase(run)): Promise<void> {
  if (run.work.isMerging() || (await isAncestor(run.branch.objects.cwd, base, head.id))) return;
  await startMerge(run, base, name, ['--no-commit']);
}
