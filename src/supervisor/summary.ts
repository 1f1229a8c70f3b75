import type { Commit } from '../host/git/objects.ts';
import { git } from '../host/git/run.ts';
import { oneLine } from '../host/text/text.ts';
import { liveTasks } from '../units/evidence.ts';
import type { Flag } from '../units/verdict.ts';
import { flagsOf } from './decide.ts';
import { currentPlan, forkOf, type RunFacts, type RunWith } from './run.ts';
import { itemsAddedSince } from './start/spec-drift.ts';

/** What a person needs to see before they approve a change. */
export interface Summary {
  /** `<short hash> <subject>`, oldest first. */
  commits: string[];
  /** Per file, as `git diff --stat` gives it. */
  diffstat: string;
  /** The gates that passed on this tree in a fresh checkout. */
  gates: { name: string; command: string }[];
  tasks: { id: string; title: string; covers: string[]; check: string | undefined }[];
  /** Gate commands that failed once and then passed. */
  flaky: string[];
  /** Items of an imported list that the plan leaves to people. */
  elsewhere: string[];
  /** Items that the spec has gained since the run began. */
  late: string[];
  /** Left in the worktree, so that it will not land. */
  uncommitted: string[];
  skipped: string[];
  flags: Flag[];
}

/** `3 files, +40 -2`. */
export async function shortDiffstat(run: RunFacts, head: Commit): Promise<string> {
  const stat = await git(
    run.branch.objects.cwd,
    ['diff-tree', '-r', '--shortstat', '-M', await forkOf(run, head), head.id],
    { env: { LC_ALL: 'C' } },
  );
  const count = (word: string): string => new RegExp(`(\\d+) ${word}`).exec(stat)?.[1] ?? '0';
  return `${count('file')} file${count('file') === '1' ? '' : 's'}, +${count('insertion')} -${count('deletion')}`;
}

/** So that "landed" is not taken for all that the spec now asks. */
export async function leftToShip(run: RunFacts, head: Commit): Promise<string | undefined> {
  const ids = (await itemsAddedSince(run, head)).map(({ id }) => id).join(', ');
  if (!ids) return undefined;
  return `Added to the spec after the run began, and not done: ${oneLine(ids, 300)}\nFor that, type: cplat ship ${run.history.id}`;
}

export async function summarize(run: RunWith<'work'>, head: Commit): Promise<Summary> {
  const { history, ready, branch } = run;
  const { cwd } = branch.objects;
  const fork = await forkOf(run, head);
  const plan = await currentPlan(run, head);
  const log = await git(cwd, ['rev-list', '--reverse', '--no-commit-header', '--format=%h %s', `${fork}..${head.id}`]);
  const titleOf = (id: string): string =>
    `${id} ${run.source.items.find((item) => item.id === id)?.title ?? ''}`.trim();
  return {
    commits: log.split('\n').filter(Boolean),
    diffstat: await git(cwd, ['diff-tree', '-r', '-M', '--stat=76', '--stat-count=30', fork, head.id]),
    gates: Object.entries(ready.rules.gates)
      .filter(([, command]) => history.hasPassed({ checkout: 'fresh', tree: head.tree, command }))
      .map(([name, command]) => ({ name, command })),
    tasks: (plan ? liveTasks(history, plan) : []).map(({ id, title, covers, check }) => ({ id, title, covers, check })),
    flaky: [...new Set(history.gates.filter(({ flaky }) => flaky).map(({ command }) => command))],
    elsewhere: plan?.elsewhere.map(titleOf) ?? [],
    late: (await itemsAddedSince(run, head)).map(({ id, title }) => `${id} ${title}`),
    uncommitted: run.work.owned ? await run.work.dirtyPaths() : [],
    skipped: [...history.skipped],
    flags: flagsOf(history),
  };
}
