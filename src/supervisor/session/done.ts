import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Answer, Claim } from '../../agent/done-channel.ts';
import { decode, ifPresent, writeOrRemove } from '../../host/files/files.ts';
import type { Commit } from '../../host/git/objects.ts';
import { oneLine } from '../../host/text/text.ts';
import { isPaperwork } from '../../units/evidence.ts';
import { type Plan, readPlan, type Task, tickTask } from '../../units/plan/plan.ts';
import { kindOf, planPath, reviewPath, taskIdOf, taskUnit } from '../../units/unit.ts';
import { redTestsRemain } from '../branch/due-commits.ts';
import { commitStaged } from '../branch/own-commit.ts';
import { signingFailure } from '../branch/signing.ts';
import type { Finding } from '../decide.ts';
import type { RunWith } from '../run.ts';

type Claiming = RunWith<'journal' | 'work' | 'gates'>;

const LONGEST_REASON = 4000;

/**
 * `cplat done`. Rules judge only commits, so the work is ticked and committed first, and both are taken back if it
 * falls short. A crash in between leaves what a commit by hand would have.
 */
export async function claimDone(
  run: Claiming,
  unit: string,
  { subject, blocked }: Claim,
  judge: (unit: string, head: Commit) => Promise<Finding>,
): Promise<Answer> {
  const { history, branch, journal, work } = run;
  if (blocked !== undefined) {
    journal.record({ type: 'blocked', unit, why: blocked.slice(0, LONGEST_REASON) });
    return { accepted: true, text: 'The run stops here, and the operator will see why.' };
  }
  const refuse = (why: string, red?: boolean): Answer => {
    journal.record({ type: 'session.held', unit, why: oneLine(why.split('\n', 2).join(' '), 300), red });
    return { accepted: false, text: `Not done. ${why}` };
  };
  work.forget();
  const before = await branch.head();
  const { dir } = history.started.spec;
  const planFile = join(work.worktree.path, planPath(dir));
  const typed = ifPresent(() => readFileSync(planFile));
  const reading = typed && readPlan(planPath(dir), decode(typed));
  const plan = reading?.ok ? reading.plan : undefined;
  const status = await work.status();
  if (status.branch !== branch.name)
    return refuse(`Only work on ${branch.name} counts. Type: git switch ${branch.name}`);
  const task =
    unit === 'plan' ? await taskBuiltWithPlan(run, plan, before) : plan?.tasks.find(({ id }) => id === taskIdOf(unit));
  const units = unit === 'plan' && task ? [unit, 'red-tests', taskUnit(task.id)] : [unit];
  const ticks = typed && task && !task.done;

  if (ticks) writeOrRemove(planFile, tickTask(typed.toString(), task.id));
  let finding: Finding | undefined;
  try {
    const message = subject?.trim() || task?.title || DEFAULT_SUBJECTS[kindOf(unit)];
    const refusal = await commitEverything(run, message, unit !== 'plan' && redTestsRemain(history, plan, unit));
    const unsigned = refusal && (await signingFailure(work.worktree, run.gates.options));
    if (unsigned) return await claimDone(run, unit, { blocked: unsigned.message }, judge);
    if (refusal) return refuse(`git refused the commit:\n${refusal}`);
    const head = await branch.head();
    for (const each of units) {
      finding = await judge(each, head);
      if (finding.kind !== 'met') break;
    }
    if (finding?.kind === 'unmet') return refuse(finding.why, finding.red !== undefined);
    return {
      accepted: true,
      text: finding?.kind === 'blocked' ? finding.why : `Committed. The unit ${units.at(-1)} is done.`,
    };
  } finally {
    // A merge cannot be taken back and left in progress.
    if ((!finding || finding.kind === 'unmet') && unit !== 'land') {
      await work.worktree.git(['reset', '--quiet', '--soft', before.id]);
      if (ticks) writeOrRemove(planFile, typed);
      if (ticks) await work.worktree.git(['add', '--force', '--', planPath(dir)]);
      work.touched();
    }
  }
}

const DEFAULT_SUBJECTS = {
  plan: 'docs: plan the change',
  'red-tests': 'test: add the failing tests',
  task: 'feat: finish the task',
  verification: 'docs: review the change',
  land: 'fix: make the branch ready to land',
};

/** A planner that found one small task may have built it as well. */
async function taskBuiltWithPlan(
  { history, work, branch, ready }: Claiming,
  plan: Plan | undefined,
  head: Commit,
): Promise<Task | undefined> {
  if (plan?.tasks.length !== 1) return undefined;
  const { modified, untracked } = await work.worktree.status('all');
  const committed = (await branch.diff(ready.commit, head.id)).map(({ path }) => path);
  return [...modified, ...untracked, ...committed].some((path) => !isPaperwork(history.started.spec, path))
    ? plan.tasks[0]
    : undefined;
}

/** Resolves to what git or a hook said, if it refused. */
async function commitEverything(run: Claiming, message: string, skipHooks: boolean): Promise<string | undefined> {
  const { work, history } = run;
  const { worktree } = work;
  const { dir } = history.started.spec;
  await worktree.git(['add', '--all']);
  // The project may ignore the folder that they lie in.
  const paperwork = [planPath(dir), reviewPath(dir)].filter((path) => existsSync(join(worktree.path, path)));
  if (paperwork.length > 0) await worktree.git(['update-index', '--add', '--', ...paperwork]);
  work.touched();
  if (!work.isMerging() && (await worktree.tryGit(['diff', '--cached', '--quiet'])).passed) return undefined;
  const refusal = await commitStaged(work, { message, skipHooks }, run.gates.options);
  return refusal && run.journal.secrets.redact(refusal);
}
