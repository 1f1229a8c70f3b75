import type { Commit } from '../../host/git/objects.ts';
import { dirtyPaths } from '../../host/git/worktree.ts';
import { WorktreeManager } from '../../host/git/worktree-manager.ts';
import { oneLine, shortSha } from '../../host/text/text.ts';
import type { Proof } from '../../proof/proof.ts';
import type { Plan } from '../../units/plan/plan.ts';
import { ownsWorktree } from '../branch/run-worktree.ts';
import { currentPlan, type RunFacts } from '../run.ts';
import { itemsAddedSince } from '../start/spec-drift.ts';

async function uncommitted({ history, branch }: RunFacts): Promise<string[]> {
  if (!history.ended || !ownsWorktree(history)) return [];
  const worktree = new WorktreeManager(branch.objects.cwd).open(history.started.worktree);
  return worktree ? dirtyPaths(await worktree.status()) : [];
}

function leftToPeople({ source }: RunFacts, plan: Plan | undefined): string[] {
  const titleOf = (id: string): string => source.items.find((item) => item.id === id)?.title ?? '';
  return plan?.elsewhere.map((id) => `${id} ${titleOf(id)}`.trim()) ?? [];
}

/** What a person might take to be part of the change at `head`, and is not. */
export async function leftOutOf(run: RunFacts, head: Commit, plan: Plan | undefined): Promise<Proof['leftOut']> {
  const { history, source, branch } = run;
  const tip = history.ended?.state === 'waiting' ? await branch.tip() : undefined;
  const reasons = {
    'came after the run began to wait': tip && tip.id !== head.id ? [`${branch.name} at ${shortSha(tip.id)}`] : [],
    skipped: [...history.skipped],
    'added after the run began': (await itemsAddedSince(run, head)).map(({ id, title }) => `${id} ${title}`),
    'left to you by the plan': leftToPeople(run, plan),
    'not a task in the list': source.leftOut,
    'not committed': await uncommitted(run),
  };
  return Object.entries(reasons).flatMap(([why, list]) => list.map((what) => ({ what, why })));
}

/** So that "landed" is not taken for all that the spec now asks. */
export async function leftToShip(run: RunFacts, head: Commit): Promise<string | undefined> {
  const ids = (await itemsAddedSince(run, head)).map(({ id }) => id).join(', ');
  const forPeople = leftToPeople(run, await currentPlan(run, head)).join('; ');
  const lines = [
    forPeople && `For you: ${oneLine(forPeople, 600)}`,
    ...run.source.leftOut.map((line) => `Left out: ${line}`),
    ids && `Added to the spec after the run began, and not done: ${oneLine(ids, 300)}`,
    ids && `For that, type: cplat ship ${run.history.id}`,
  ];
  return lines.filter(Boolean).join('\n') || undefined;
}
