import type { Commit } from '../../host/git/objects.ts';
import { isAncestor } from '../../host/git/run.ts';
import { shellQuote, shortSha } from '../../host/text/text.ts';
import type { Landing } from '../landing/landing.ts';
import { Escalation, type Run } from '../run.ts';
import { asRunEvent } from '../state/run-store.ts';
import { statusFromLedger } from '../state/status.ts';
import { refuseIfParentDenied } from './after.ts';

/** A run that builds on another lands after it, and brings only its own commits. Any other lands as it would. */
export function afterParent(run: Run, landing: Landing): Landing {
  const { history, branch, ready, journal } = run;
  const { store } = journal;
  const { after: parent } = history.options;
  if (parent === undefined) return landing;
  let carriesOver = false;

  /** The branch still stands on commits of the parent's that the base does not have. */
  const standsOnParent = async (head: Commit): Promise<boolean> =>
    (await branch.log(ready.origin, head)).has(ready.origin) &&
    !(await isAncestor(branch.objects.cwd, ready.origin, run.baseRef));

  /** What the parent may have landed as; nothing until it has. Its id may since have begun another run, as a list's does. */
  function landedAs(): string[] {
    const commits: string[] = [];
    for (const entry of store.ledger.readBackward({ run: parent })) {
      const event = asRunEvent(entry);
      if (event?.type === 'checkpoint' && event.landed) commits.push(event.commit);
      if (event?.type === 'squashed' && commits.length > 0) commits.push(event.commit);
      if (event?.type === 'run.started' && (commits.length > 0 || event.at < history.startedAt)) break;
    }
    return commits;
  }
  const mustWait = async (head: Commit): Promise<boolean> => landedAs().length === 0 && (await standsOnParent(head));

  return {
    async observe(head) {
      carriesOver = false;
      if (await mustWait(head)) {
        refuseIfParentDenied(store, history);
        if (history.command === 'ship' || !history.options.pr) return { kind: 'ready' };
        return { kind: 'blocked', why: `its pull request would hold the commits of ${parent}, which must land first` };
      }
      const finding = await landing.observe(head);
      carriesOver = finding.kind !== 'met' && (await standsOnParent(head));
      return carriesOver ? { kind: 'behind' } : finding;
    },
    catchUp: (head) => (carriesOver ? carryOver(run, head, landedAs()) : landing.catchUp(head)),
    prepareSession: (head) => landing.prepareSession(head),
    async land(head) {
      const waits = await mustWait(head);
      // If the parent has landed since the last look, the inner landing has not had one.
      if (!waits && (await standsOnParent(head))) return { kind: 'moved' };
      if (!waits) return landing.land(head);
      const { next } = statusFromLedger(store, store.find(parent));
      return { kind: 'obstructed', why: `it builds on ${parent}, which must land first: ${next}` };
    },
  };
}

/** The parent landed as other commits than those that the branch stands on: it was squashed, or rebased. */
async function carryOver(run: Run, head: Commit, landedAs: string[]): Promise<void> {
  const { work, ready, gates, journal, branch, history, baseRef } = run;
  const { worktree } = work;
  await work.setAside('uncommitted edits, before moving onto the base');
  const plainly = ['--no-autostash', '--no-autosquash', '--no-update-refs', '--no-verify'];
  let output = '';
  // What conflicts with later work on the base still applies to the parent's own commit, and is then a merge like any other.
  for (const onto of [baseRef, ...landedAs]) {
    if (!(await isAncestor(branch.objects.cwd, onto, baseRef))) continue;
    // One that a kill cut short.
    await worktree.tryGit(['rebase', '--quit']);
    const result = await worktree.tryGit(['rebase', ...plainly, '--onto', onto, ready.origin], gates.options);
    if (!result.passed) await worktree.tryGit(['rebase', '--abort']);
    work.forget();
    if (result.passed)
      return journal.record({ type: 'commit', purpose: 'merge', parent: head.id, commit: (await branch.head()).id });
    output = result.output;
  }
  const rebase = `git -C ${shellQuote(worktree.path)} rebase --onto ${shellQuote(baseRef)} ${shortSha(ready.origin)}`;
  throw new Escalation(
    'decision',
    `${history.options.after} landed as other commits, and this run's own do not apply cleanly to ${history.started.base}`,
    `${output.match(/^CONFLICT.*/gm)?.join('\n') ?? output}\nSettle that by hand: ${rebase}`,
  );
}
