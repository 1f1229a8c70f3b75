// Under `--squash` the branch keeps its commits, which the checkpoints name. What lands is another commit, made from it.
import { GateRunner } from '../../gates/runner.ts';
import { GATE_NAMES } from '../../host/config/gate-names.ts';
import type { Commit } from '../../host/git/objects.ts';
import { git, isAncestor, signsCommits } from '../../host/git/run.ts';
import { editTree } from '../../host/git/trees.ts';
import { describeFailure } from '../../host/process/step.ts';
import { oneLine } from '../../host/text/text.ts';
import { readGoal } from '../../units/source/goal.ts';
import { planPath, reviewPath } from '../../units/unit.ts';
import { throughMessageHooks } from '../branch/git-hooks.ts';
import { requireSigning } from '../branch/signing.ts';
import { isConventional, subjectsOf, withTicket } from '../branch/subjects.ts';
import { closingLine } from '../intake/issue-name.ts';
import { currentPlan, Escalation, type RunFacts, type RunWith } from '../run.ts';
import { gateLog } from '../state/gate-log.ts';
import { nameOf } from './title.ts';

type Squashing = RunWith<'journal' | 'work' | 'gates'>;

/** The tree of `head`, without the spec, the plan and the review of a goal. A spec that a person wrote keeps all three. */
export async function treeToLand({ history, branch, ready }: RunFacts, head: Commit, base: string): Promise<string> {
  const { objects } = branch;
  const { path, dir, argument } = history.started.spec;
  const isGoal = readGoal(argument).isStatedIn((await objects.text(ready.commit, path)) ?? '');
  if (!isGoal || (await objects.file(base, path))) return head.tree;
  const paperwork = [path, planPath(dir), reviewPath(dir)].map((each) => [each, undefined] as const);
  return editTree(objects.cwd, head.tree, new Map(paperwork));
}

/** The squashed commit that the base holds, if it holds one. */
export async function landedSquash({ history, branch }: RunFacts, base: string): Promise<string | undefined> {
  for (const commit of history.squashed.keys()) if (await isAncestor(branch.objects.cwd, commit, base)) return commit;
  return undefined;
}

/**
 * One commit on `base` with the change of `head`. On a pull request, which is never forced, a later one follows `pushed`.
 * It is recorded before anything is done with it, so that after a crash it is known wherever it has got to.
 */
export async function squash(run: Squashing, head: Commit, base: string, pushed?: string): Promise<string> {
  const { history, journal, branch, work, gates } = run;
  const { objects } = branch;
  const parents = pushed ? [pushed, ...((await isAncestor(objects.cwd, base, pushed)) ? [] : [base])] : [base];
  const tree = await treeToLand(run, head, base);
  for (const [commit, from] of history.squashed) {
    const made = from === head.id ? await objects.commit(commit) : undefined;
    if (made?.tree === tree && made.parents.join() === parents.join()) return commit;
  }
  if (tree !== head.tree) await requireGreen(run, tree);
  const message = await messageFor(run, head, base);
  await requireSigning(work.worktree, run.gates.options);
  const signed = (await signsCommits(work.worktree.path)) ? ['-S'] : [];
  const args = ['commit-tree', ...signed, ...parents.flatMap((parent) => ['-p', parent]), tree];
  const commit = await work.worktree.git(args, { ...gates.options, input: `${message}\n` });
  // No branch holds it yet, and a run may wait for weeks.
  await git(objects.cwd, ['update-ref', `refs/cplat/${history.id}/squashed`, commit]);
  journal.record({ type: 'squashed', head: head.id, commit });
  return commit;
}

/** Without the paperwork it is another tree than the one that was verified, and a gate may read those files. */
async function requireGreen({ gates, journal, history }: Squashing, tree: string): Promise<void> {
  const excuseBuild = history.excused.includes('build');
  await using runner = new GateRunner(gates, { place: 'fresh', tree, excuseBuild, log: gateLog(journal, 'land') });
  const [failure] = await runner.gates(
    GATE_NAMES.filter((name) => !history.excused.includes(name)),
    { rerun: true },
  );
  if (!failure) return;
  throw new Escalation(
    'decision',
    `${failure.name} fails without the files in ${history.started.spec.dir}, which --squash leaves out`,
    `${describeFailure(failure, 1500)}\nTo land them too: cplat resume ${history.id} --no-squash`,
  );
}

/** The change itself has been through the pre-commit hook, before it was verified. */
async function messageFor(run: Squashing, head: Commit, base: string): Promise<string> {
  const { history, journal, branch, work, gates } = run;
  const { cwd } = branch.objects;
  const done = ((await currentPlan(run, head))?.tasks ?? []).filter((task) => task.done);
  const me = (await work.worktree.git(['var', 'GIT_AUTHOR_IDENT'])).replace(/(?<=>).*/, '');
  const authors = await git(cwd, [
    'rev-list',
    '--no-merges',
    '--no-commit-header',
    '--format=%an <%ae>',
    `${base}..${head.id}`,
  ]);
  const others = [...new Set(authors.split('\n'))].filter((author) => author && author !== me);
  const body = [
    done.length > 1 && done.map(({ title }) => `- ${oneLine(title, 72)}`).join('\n'),
    closingLine(history),
    others.map((author) => `Co-authored-by: ${author}`).join('\n'),
  ].filter(Boolean);

  const habit = isConventional(await subjectsOf(cwd, base));
  let refused: string | undefined;
  for (const conventional of [habit, !habit]) {
    const text = withTicket(history, [await nameOf(run, head, base, conventional), ...body].join('\n\n'));
    const { message, refusal } = await throughMessageHooks(work.worktree, journal.secrets.redact(text), gates.options);
    if (refusal === undefined) return message;
    refused ??= `${refusal}\nGive it another subject than "${text.split('\n')[0]}": cplat resume ${history.id} --title "<subject>"`;
  }
  throw new Escalation('decision', 'the commit-msg hook refuses the squashed commit', refused);
}
