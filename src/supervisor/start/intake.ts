import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type Config, loadConfig, refuseConfigInSubfolder } from '../../host/config/config.ts';
import { Refusal } from '../../host/errors.ts';
import { decode, ifPresent } from '../../host/files/files.ts';
import { listCheckouts } from '../../host/git/query.ts';
import type { Repository } from '../../host/git/repository.ts';
import { tryGit } from '../../host/git/run.ts';
import type { EventOf } from '../../ledger/run-events.ts';
import { type Plan, readPlan } from '../../units/plan/plan.ts';
import { deriveUnits, type ShipState, shipStatesInFlight } from '../../units/ship-state.ts';
import { locateSpec, type SpecLocation } from '../../units/source/locate.ts';
import { readSource, type Source } from '../../units/source/source.ts';
import { planPath } from '../../units/unit.ts';
import type { Branch } from '../branch/branch.ts';
import { runCalled } from '../state/run-names.ts';
import { asRunEvent, type RunStore } from '../state/run-store.ts';

/** What the operator typed, read and checked. Nothing has been changed yet. */
export interface Request {
  argument: string;
  /** The folder that a path in `argument` starts from. */
  typedIn: string;
  spec: SpecLocation;
  source: Source;
  config: Config;
  shipState: ShipState | undefined;
  branch: string;
}

/** Where a new run would begin. */
export interface Outset {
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

function tryLocate(argument: string, root: string, cwd = root): SpecLocation | Refusal {
  try {
    return locateSpec(argument, { root, cwd });
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

export async function readRequest(store: RunStore, argument: string, cwd: string): Promise<Request> {
  const { repository } = store;
  const { root } = repository;
  refuseConfigInSubfolder(root, cwd);
  const states = shipStatesInFlight(repository);
  let [spec, specRoot] = [tryLocate(argument, root, cwd), root];
  // A 5.5 run may have its spec only on its own branch.
  for (const { path, branch } of spec instanceof Refusal && states.length > 0 ? await listCheckouts(root) : []) {
    const there = states.some((state) => state.branch === branch) ? tryLocate(argument, path) : spec;
    if (!(there instanceof Refusal)) [spec, specRoot] = [there, path];
  }
  if (spec instanceof Refusal) {
    // The id of a run that began from a goal or a task list names no folder under docs/specs/.
    const typed = store.load(runCalled(store.ledger, argument) ?? argument)?.started.spec;
    if (typed && typed.argument !== argument) return readRequest(store, typed.argument, typed.typedIn);
    throw spec;
  }

  const { id } = spec;
  const found = states.find((state) => (tryLocate(state.spec, specRoot) as Partial<SpecLocation>).id === id);
  // The file outlives the run that it describes, and says nothing of what the spec has asked for since.
  const shipState = found && !hasEverLanded(store, id) ? found : undefined;
  const source = readSource(spec.path, decode(spec.content));
  return {
    argument,
    typedIn: cwd,
    spec,
    source,
    config: loadConfig(root),
    shipState,
    branch: shipState?.branch ?? `feature/${id}`,
  };
}

function hasEverLanded({ ledger }: RunStore, id: string): boolean {
  for (const entry of ledger.readBackward({ run: id })) {
    const event = asRunEvent(entry);
    if (event?.type === 'checkpoint' && event.landed) return true;
  }
  return false;
}

export function isFinishedList({ format, items, leftOut }: Source): boolean {
  // A list whose items were all cancelled is not an empty one, which would be planned from its text.
  return format !== 'spec' && items.length + leftOut.length > 0 && items.every(({ done }) => done);
}

async function defaultBranch({ objects }: Branch): Promise<string | undefined> {
  const remote = (await tryGit(objects.cwd, ['symbolic-ref', '--short', 'refs/remotes/origin/HEAD'])).stdout.trim();
  const configured = (await tryGit(objects.cwd, ['config', 'init.defaultBranch'])).stdout.trim();
  for (const name of [remote.replace(/^origin\//, ''), 'main', 'master', 'trunk', configured, 'develop']) {
    if (name && (await objects.commit(`refs/heads/${name}`))) return name;
  }
  return undefined;
}

interface OutsetOptions {
  base: string | undefined;
  /** An earlier run of this spec, which landed or never got past its pre-flight. */
  earlier: EventOf<'run.started'> | undefined;
}

export async function surveyOutset(
  repository: Repository,
  branch: Branch,
  request: Request,
  options: OutsetOptions,
): Promise<Outset> {
  const { root } = repository;
  const { objects } = branch;
  const { spec, config, shipState, source } = request;
  const head = await tryGit(root, ['symbolic-ref', '--quiet', 'HEAD']);
  // Exit 1 is a detached HEAD. This is git refusing the repository, as it does one that another user owns.
  if (head.exitCode === 128) throw new Refusal(`git cannot work in ${root}:\n${head.output.trim()}`);
  const current = head.stdout.trim().replace('refs/heads/', '');
  const inherited = shipState !== undefined || current === branch.name;
  const base = options.base ?? config.base ?? (inherited ? await defaultBranch(branch) : current);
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
  const fork = tip && (await tryGit(root, ['merge-base', baseTip.id, tip])).stdout.trim();
  const leftByCplat =
    options.earlier &&
    (!options.earlier.adopted || fork === tip) &&
    [undefined, options.earlier.worktree].includes(holder);
  const adopted = tip && !leftByCplat && (fork !== tip || holder) ? tip : undefined;
  const from = adopted ?? baseTip.id;

  const specFiles =
    adopted && (await objects.file(adopted, spec.path)) ? new Map() : await uncommittedSpec(branch, from, spec);
  const path = planPath(spec.dir);
  const planText = specFiles.get(path) ?? (await objects.file(from, path))?.bytes;
  const reading = planText && readPlan(path, decode(planText));
  if (reading && !reading.ok && shipState?.phase !== 'plan') throw new Refusal(reading.problem);
  let plan = reading?.ok ? reading.plan : undefined;
  if (plan && !adopted && isSpent(plan, source)) {
    specFiles.set(path, undefined);
    plan = undefined;
  }
  const origin = (adopted && fork) || baseTip.id;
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

/** A plan from an earlier run of a list that has since been given new work. Its ticks would claim that work as done. */
function isSpent({ tasks }: Plan, { format, items }: Source): boolean {
  const open = new Set(items.filter(({ done }) => !done).map(({ id }) => id));
  return (
    format !== 'spec' &&
    (tasks.every(({ done }) => done) || tasks.some(({ done, covers }) => done && covers.some((id) => open.has(id))))
  );
}

async function uncommittedSpec(
  { objects }: Branch,
  from: string,
  spec: SpecLocation,
): Promise<Map<string, Buffer | undefined>> {
  const files = new Map<string, Buffer | undefined>();
  for (const path of new Set([spec.path, ...spec.siblings, planPath(spec.dir)])) {
    const content = path === spec.path ? spec.content : ifPresent(() => readFileSync(join(objects.cwd, path)));
    if (!content || (await objects.file(from, path))?.bytes.equals(content)) continue;
    // An ignored file beside the spec is the operator's own business.
    const ignored =
      path !== spec.path &&
      (await tryGit(objects.cwd, ['check-ignore', '-q', '--', path], { env: { GIT_LITERAL_PATHSPECS: '0' } })).passed;
    if (!ignored) files.set(path, content);
  }
  return files;
}
