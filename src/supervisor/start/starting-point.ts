import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Refusal } from '../../host/errors.ts';
import { decode, ifPresent } from '../../host/files/files.ts';
import { defaultBranch, listCheckouts } from '../../host/git/query.ts';
import type { Repository } from '../../host/git/repository.ts';
import { commonAncestor, isAncestor, tryGit } from '../../host/git/run.ts';
import type { EventOf } from '../../ledger/run-events.ts';
import { type Plan, readPlan } from '../../units/plan/plan.ts';
import { deriveUnits } from '../../units/ship-state.ts';
import type { Source } from '../../units/source/source.ts';
import { planPath } from '../../units/unit.ts';
import type { Branch } from '../branch/branch.ts';

import type { Request } from './request.ts';

/** Where a new run would begin. */
export interface StartingPoint {
  base: string;
  origin: string;
  /** The tip of a feature branch that was there before the run. */
  adopted: string | undefined;
  /** The checkout that holds that branch, if one does. */
  holder: string | undefined;
  /** What the branch's first commit must change for the spec to be as the operator has it. */
  specFiles: Map<string, Buffer | undefined>;
  plan: Plan | undefined;
  derived: string[];
}

interface StartOptions {
  base: string | undefined;
  /** An earlier run of this spec, which landed or never got past its pre-flight. */
  earlier: EventOf<'run.started'> | undefined;
  /** The commit to begin at in place of the base's. */
  onTopOf?: string;
}

export async function findStart(
  repository: Repository,
  branch: Branch,
  request: Request,
  options: StartOptions,
): Promise<StartingPoint> {
  const { root } = repository;
  const { objects } = branch;
  const { spec, config, shipState, source } = request;
  const head = await tryGit(root, ['symbolic-ref', '--quiet', 'HEAD']);
  // Exit 1 is a detached HEAD. This is git refusing the repository, as it does one that another user owns.
  if (head.exitCode === 128) throw new Refusal(`git cannot work in ${root}:\n${head.output.trim()}`);
  const current = head.stdout.trim().replace('refs/heads/', '');
  const inherited = shipState !== undefined || current === branch.name;
  const base = options.base ?? config.base ?? (inherited ? await defaultBranch(branch.objects) : current);
  if (!base) throw new Refusal('cplat cannot tell which branch to land on from here.\nName it with --base <branch>.');
  if (base === branch.name)
    throw new Refusal(`${base} is the run's own branch, so it cannot be the base.\nName another with --base <branch>.`);
  const baseTip = await objects.commit(`refs/heads/${base}`);
  if (!baseTip) {
    throw new Refusal(
      base === current
        ? `${base} has no commit yet.\nMake one: git add -A && git commit -m "Start"`
        : `There is no local branch called ${base}.\nList them: git branch`,
    );
  }

  const folder = posix.dirname(branch.name);
  if (await objects.commit(`refs/heads/${folder}`)) {
    throw new Refusal(
      `git cannot make ${branch.name} while there is a branch called ${folder}.\nRename that one: git branch -m ${folder} <name>`,
    );
  }

  const tip = (await branch.tip())?.id;
  const holder =
    tip &&
    (await listCheckouts(root)).find((checkout) => checkout.branch === branch.name && existsSync(checkout.path))?.path;
  const startAt = options.onTopOf ?? (await commitToStartAt(branch, request, baseTip.id));
  const fork = tip && (await commonAncestor(root, tip, baseTip.id, startAt));
  const hasOwnCommits = fork !== tip;
  const adopted =
    tip && (hasOwnCommits || holder) && !isLeftOver(options.earlier, holder, hasOwnCommits) ? tip : undefined;
  const from = adopted ?? startAt;
  // Where the run begins further on than the operator's copy was made, what has changed between is no edit of theirs.
  const seen = request.fixed?.base ?? baseTip.id;
  const shared = adopted || seen === from ? from : (await commonAncestor(root, seen, from)) || from;

  const specFiles =
    adopted && (await objects.file(adopted, spec.path))
      ? new Map()
      : await uncommittedSpec(branch, [from, shared], request);
  const path = planPath(spec.dir);
  const planText = specFiles.get(path) ?? (await objects.file(from, path))?.bytes;
  const reading = planText && readPlan(path, decode(planText));
  if (reading && !reading.ok && shipState?.phase !== 'plan') throw new Refusal(reading.problem);
  let plan = reading?.ok ? reading.plan : undefined;
  if (plan && !adopted && isSpent(plan, source)) {
    specFiles.set(path, undefined);
    plan = undefined;
  }
  const origin = (adopted && fork) || startAt;
  return {
    base,
    origin,
    adopted,
    holder: adopted && holder,
    specFiles,
    plan,
    derived: deriveUnits(plan, shipState?.phase, tip !== undefined),
  };
}

/** Whether a branch that exists already is only what an earlier run left, with nothing of the operator's on it. */
function isLeftOver(earlier: StartOptions['earlier'], holder: string | undefined, hasOwnCommits: boolean): boolean {
  if (!earlier) return false;
  const checkedOutByOperator = holder !== undefined && holder !== earlier.worktree;
  const holdsOperatorsCommits = earlier.adopted && hasOwnCommits;
  return !checkedOutByOperator && !holdsOperatorsCommits;
}

/** A plan from an earlier run of a list that has since been given new work. Its ticks would claim that work as done. */
function isSpent({ tasks }: Plan, { format, items }: Source): boolean {
  const open = new Set(items.filter(({ done }) => !done).map(({ id }) => id));
  return (
    format !== 'spec' &&
    (tasks.every(({ done }) => done) || tasks.some(({ done, covers }) => done && covers.some((id) => open.has(id))))
  );
}

/** The base's tip. But if the spec was edited there after the run was queued, the run begins before that edit, and keeps it by merging. */
async function commitToStartAt({ objects }: Branch, { fixed, spec }: Request, tip: string): Promise<string> {
  if (!fixed || fixed.base === tip) return tip;
  const [then, now] = [await objects.file(fixed.base, spec.path), await objects.file(tip, spec.path)];
  const edited = then?.id !== now?.id && !now?.bytes.equals(spec.content);
  return edited && (await isAncestor(objects.cwd, fixed.base, tip)) ? fixed.base : tip;
}

/** The spec's files that the operator has in another form than any of `commits`. */
async function uncommittedSpec(
  { objects }: Branch,
  commits: string[],
  { spec, fixed }: Request,
): Promise<Map<string, Buffer | undefined>> {
  const files = new Map<string, Buffer | undefined>();
  for (const path of new Set([spec.path, ...spec.siblings, planPath(spec.dir)])) {
    const onDisk = (): Buffer | undefined => ifPresent(() => readFileSync(join(objects.cwd, path)));
    const content = path === spec.path ? spec.content : fixed ? fixed.files.get(path) : onDisk();
    const committed = await Array.fromAsync(new Set(commits), (commit) => objects.file(commit, path));
    const isGone = path === spec.path && !committed[0];
    if (!content || (!isGone && committed.some((file) => file?.bytes.equals(content)))) continue;
    // An ignored file beside the spec is the operator's own business.
    const ignored =
      path !== spec.path &&
      (await tryGit(objects.cwd, ['check-ignore', '-q', '--', path], { env: { GIT_LITERAL_PATHSPECS: '0' } })).passed;
    if (!ignored) files.set(path, content);
  }
  return files;
}
