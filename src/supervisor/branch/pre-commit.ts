// While tests are red, commits go past the pre-commit hook. So it is shown the whole change twice: before the tests are
// frozen, and before the tree is verified. What it rewrites is committed, and is then what gets frozen or verified.
import { copyInstructionsAndHooks } from '../../gates/provision.ts';
import { GateRunner } from '../../gates/runner.ts';
import type { Commit } from '../../host/git/objects.ts';
import type { TreeEntry } from '../../host/git/trees.ts';
import { lastChars } from '../../host/text/text.ts';
import type { Finding } from '../decide.ts';
import { forkOf, type RunFacts, type RunWith } from '../run.ts';
import { gateLog } from '../state/gate-log.ts';
import { hasHook, MOST_HOOK_TRIES, runHook } from './git-hooks.ts';
import { commitFiles } from './own-commit.ts';

type Hooking = RunWith<'journal' | 'work' | 'gates'>;

export async function isHookDue({ history, work }: RunWith<'work'>, unit: string, head: Commit): Promise<boolean> {
  const seen = history.hook?.unit === unit && history.hook.tree === head.tree;
  return !seen && !work.isMerging() && (await hasHook(work.worktree, 'pre-commit'));
}

/** What a session must mend. A hook may well run a gate that `--allow-red` excuses, and then only its rewrites count. */
export function hookFinding({ history: { hook, excused } }: RunFacts, head: Commit): Finding | undefined {
  if (hook?.refusal === undefined || hook.tree !== head.tree || excused.length > 0) return undefined;
  return { kind: 'unmet', red: 'failed', why: `The pre-commit hook refuses the branch's change:\n${hook.refusal}` };
}

export async function passThroughHook(run: Hooking, unit: string, head: Commit): Promise<void> {
  const { journal, branch, work, gates } = run;
  journal.show({ unit, activity: 'running the pre-commit hook' });
  const { tree, refusal } = await hookedTree(run, unit, head);
  const files = new Map<string, TreeEntry | undefined>();
  // A new file is left out: `git add -A` in a hook would sweep up whatever `setup` has left there.
  for (const { path, oldPath, before, after } of await branch.diff(head.tree, tree))
    if (before) files.set(oldPath, undefined).set(path, after);
  if (files.size > 0)
    await commitFiles(work, { message: 'style: apply the pre-commit hook', files, skipHooks: true }, gates.options);
  const now = await branch.head();
  if (files.size > 0) journal.record({ type: 'commit', purpose: 'hook', parent: head.id, commit: now.id });
  journal.record({
    type: 'hook',
    unit,
    tree: now.tree,
    refusal: refusal && lastChars(journal.secrets.redact(refusal), 4000),
  });
}

/** In a scratch checkout, the change is staged on the base's commit, as if a person were committing all of it at once. */
async function hookedTree(run: Hooking, unit: string, head: Commit): Promise<{ tree: string; refusal?: string }> {
  const { journal, branch, gates } = run;
  const fork = await forkOf(run, head);
  const changed = new Set((await branch.diff(fork, head.id)).map(({ path }) => path));
  if (changed.size === 0) return { tree: head.tree };
  await using runner = new GateRunner(gates, {
    place: 'side',
    tree: head.tree,
    commit: head.id,
    log: gateLog(journal, unit),
  });
  const checkout = await runner.enter();
  const { worktree } = checkout;
  await copyInstructionsAndHooks(worktree, gates.checkouts.manager.repository.root);
  // A hook may insist on a branch, and on a name like the run's.
  const standIn = `refs/heads/${branch.name}-cplat-hook`;
  await worktree.git(['update-ref', standIn, fork]);
  try {
    await worktree.git(['symbolic-ref', 'HEAD', standIn]);
    for (let [tries, before] = [1, head.tree]; ; tries++) {
      const refusal = await runHook(worktree, ['pre-commit'], gates.options);
      const unstaged = (await worktree.git(['diff-files', '--name-only', '-z']))
        .split('\0')
        .filter((path) => changed.has(path));
      if (unstaged.length > 0)
        await worktree.git(['update-index', '--remove', '-z', '--stdin'], { input: `${unstaged.join('\0')}\0` });
      const tree = await worktree.git(['write-tree']);
      if (refusal === undefined || tree === before || tries === MOST_HOOK_TRIES) return { tree, refusal };
      before = tree;
    }
  } finally {
    await worktree.git(['update-ref', '--no-deref', 'HEAD', head.id]);
    await worktree.git(['update-ref', '-d', standIn]);
    await worktree.discardChanges();
    checkout.forget();
  }
}
