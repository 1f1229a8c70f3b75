import { learnSecrets, pathsToCopy } from '../../gates/provision.ts';
import { type Config, loadConfig } from '../../host/config/config.ts';
import { Refusal } from '../../host/errors.ts';
import { gitDirsAt } from '../../host/git/dirs.ts';
import { WorktreeManager } from '../../host/git/worktree-manager.ts';
import { tryLock } from '../../host/process/lock.ts';
import { chooseSandbox } from '../../host/sandbox/trial.ts';
import type { Secrets } from '../../host/text/secrets.ts';
import type { EventOf, RunCommand, RunOptions, RunRules } from '../../ledger/run-events.ts';
import { isFinishedList, whyIdle } from '../../units/source/idle.ts';
import { newItems } from '../../units/source/list.ts';
import { unitsOf } from '../../units/unit.ts';
import { refuseNewerUnitsFile } from '../../units/units-file.ts';
import { Branch } from '../branch/branch.ts';
import { worktreePathFor } from '../branch/run-worktree.ts';
import { budgetFor, defaultBudget, overrideBudget } from '../budget.ts';
import type { Call } from '../decide.ts';
import { parentOf, refuseIfParentDenied } from '../queue/after.ts';
import type { History } from '../state/history.ts';
import { Journal, type RunListener } from '../state/journal.ts';
import { type RunStore, SUPERVISOR_LOCK } from '../state/run-store.ts';
import { type Outcome, supervise } from '../supervise.ts';
import { requireGit, requireMachine, requireMachineAndSandbox } from './machine.ts';
import { rulesOf } from './preflight.ts';
import type { Request } from './request.ts';
import { isKnownDone } from './single-unit.ts';
import { isCommittedAs, specHasChanged, startsOver } from './spec-drift.ts';
import { findStart } from './starting-point.ts';

/** One call of `ship`, `build`, `resume`, `approve` or `deny --reason`. */
export interface Launch {
  store: RunStore;
  secrets: Secrets;
  listener: RunListener;
  signal: AbortSignal;
  /** Left out, it is the run's own. */
  command?: RunCommand;
  /** The options typed in this call. The rest are the run's own. */
  options: Partial<RunOptions>;
  call: Call;
  /** The operator's answer at the interrupt gate. */
  answer?: EventOf<'approval'>;
}

/** A call that had no reason to start a run. */
export interface Idle {
  idle: string;
  history?: History;
}

export async function holdRun(store: RunStore, id: string): Promise<Disposable> {
  const lock = await tryLock(store.dirOf(id), SUPERVISOR_LOCK);
  if (lock.held) return lock;
  if (store.openedBy(id))
    throw new Refusal(
      `${id} is held by cplat open (pid ${lock.holderPid}).\nLeave that session, then type this again.`,
    );
  throw new Refusal(
    `Another supervisor (pid ${lock.holderPid}) is running ${id}.\nWatch it: cplat status ${id} --watch\nEnd it: cplat stop --run ${id}`,
  );
}

export function isInFlight(history: History | undefined): history is History {
  return history?.ready !== undefined && history.ended?.state !== 'landed';
}

/** The run that `ship` or `build` would continue, if there is one. */
export async function runToContinue(store: RunStore, history: History | undefined): Promise<History | undefined> {
  if (!isInFlight(history)) return undefined;
  if (history.ended?.state !== 'denied') return history;
  await using branch = new Branch(store.repository.root, history.started.branch);
  return (await startsOver(store, history, branch)) ? undefined : history;
}

/** Whether the operator's spec is the one that this run has already landed. */
export async function hasLanded(
  history: History | undefined,
  branch: Branch,
  { texts, source }: Request,
): Promise<boolean> {
  if (history?.ended?.state !== 'landed' || !history.ready) return false;
  const isAsAt = async (commit: string | undefined): Promise<boolean> => {
    for (const [{ path }, text] of texts) if (!(await isCommittedAs(branch, commit, path, text))) return false;
    return true;
  };
  if (await isAsAt(history.ready.commit)) return true;
  if (!(await isAsAt(history.checkpoints.get('land')?.commit))) return false;
  // What was added on the base while the run went on has landed as text, and no task has covered it.
  const begun = await branch.sourceAt(history.ready.commit, history.started.spec);
  return newItems(begun?.items ?? [], source.items).length === 0;
}

/** Starts the spec's run, or continues the one in flight. */
export function launchSpec(launch: Launch & { command: RunCommand }, request: Request): Promise<Outcome | Idle> {
  return enterSpec(launch, request, AT_ONCE);
}

/** Continues a run that is in flight. */
export function launchRun(launch: Launch, id: string): Promise<Outcome | Idle> {
  return enterRun(launch, id, AT_ONCE);
}

/** What to do with a new run, and with one that is in flight, once its lock is held. */
export interface Entrances<Result> {
  start(...args: Parameters<typeof startAfresh>): Promise<Result>;
  carryOn(...args: Parameters<typeof carryOn>): Promise<Result | Idle>;
}

const AT_ONCE: Entrances<Outcome> = { start: startAfresh, carryOn };

export async function enterSpec<Result>(
  launch: Launch & { command: RunCommand },
  request: Request,
  how: Entrances<Result>,
): Promise<Result | Idle> {
  const { store } = launch;
  const { id, path } = request.spec;
  using _ = await holdRun(store, id);
  const readTo = store.ledger.end();
  const history = store.load(id);
  const inFlight = await runToContinue(store, history);
  // Approval is given for one call at a time, so `--yes` is not carried over as it is by `resume`.
  if (inFlight) return await how.carryOn({ ...launch, options: { yes: false, ...launch.options } }, inFlight, readTo);
  await using branch = new Branch(store.repository.root, request.branch);
  if (await hasLanded(history, branch, request))
    return { idle: `${id} has already landed, and ${path} has not changed since.`, history };
  if (isFinishedList(request.source)) return { idle: whyIdle(path, request.source) };
  return await how.start(launch, request, branch, history);
}

export async function enterRun<Result>(launch: Launch, id: string, how: Entrances<Result>): Promise<Result | Idle> {
  const { store } = launch;
  using _ = await holdRun(store, id);
  const readTo = store.ledger.end();
  const history = store.load(id);
  return isInFlight(history)
    ? await how.carryOn(launch, history, readTo)
    : { idle: `${id} has already landed.`, history };
}

export function optionsFor(earlier: RunOptions, typed: Partial<RunOptions>): RunOptions {
  return { ...earlier, ...typed, budget: overrideBudget(earlier.budget, typed.budget ?? {}) };
}

/** One command may queue a hundred specs, all with the same options. Each is checked again at its turn. */
let checkedForQueue: ReturnType<typeof requireMachineAndSandbox> | undefined;

/** Checks all that can be checked without running the project, and changes nothing. `later`: the run is being queued. */
export async function planStart(
  launch: Launch & { command: RunCommand },
  request: Request,
  branch: Branch,
  earlier: History | undefined,
  { later = false } = {},
) {
  const { store, command, call } = launch;
  const { spec, config, argument, typedIn } = request;
  const { root } = store.repository;
  const options = optionsFor(
    { yes: false, pr: config.land === 'pr', squash: config.squash, ticket: config.ticket, allowRed: false, budget: {} },
    launch.options,
  );
  const parent = await parentOf(store, spec.id, options, later);
  if (parent) options.after = parent.id;
  const checkMachine = () => requireMachineAndSandbox(store.repository, config, options.sandbox);
  if (later) checkedForQueue ??= checkMachine();
  const [start, [account, sandbox]] = await Promise.all([
    findStart(store.repository, branch, request, {
      base: parent?.base ?? options.base,
      earlier: earlier?.started,
      onTopOf: parent?.commit,
    }),
    (later && checkedForQueue) || checkMachine(),
  ]);
  const units = start.plan ? unitsOf(start.plan) : ['plan'];
  if (call.unit !== undefined && !units.includes(call.unit)) {
    throw new Refusal(
      `${call.unit} cannot run: the units so far are ${units.join(', ')}.\nType: cplat ${command} ${spec.id} --unit plan`,
    );
  }

  learnSecrets(launch.secrets, root, pathsToCopy(root, config.copy));
  const manager = new WorktreeManager(root);
  const started: EventOf<'run.started'> = {
    type: 'run.started',
    command,
    options: { ...options, subscription: account.subscription },
    spec: { path: spec.path, dir: spec.dir, siblings: spec.siblings, parts: spec.parts, argument, typedIn },
    branch: branch.name,
    base: start.base,
    worktree: start.holder ?? worktreePathFor(manager, spec.id),
    root,
    adopted: start.adopted !== undefined,
  };
  return { start, started, account, sandbox, manager };
}

export async function startAfresh(
  launch: Launch & { command: RunCommand },
  request: Request,
  branch: Branch,
  earlier: History | undefined,
): Promise<Outcome> {
  const { store, secrets, listener, call, signal } = launch;
  const { spec, config, source } = request;
  const { start, started, account, sandbox, manager } = await planStart(launch, request, branch, earlier);
  const { options } = started;
  const readTo = store.ledger.end();
  const history = Journal.start(store, spec.id, started, earlier);
  const journal = new Journal(store, history, secrets, listener, readTo);
  const rules = rulesOf(config);
  listener.begin(history, {
    account: account.description,
    logDir: journal.dir,
    confined: sandbox !== undefined,
    notify: config.notify,
    rules,
    budget: budgetFor(config, options, start.plan, source),
  });
  manager.confine(sandbox, journal.owner);
  return supervise({ journal, config, rules, manager, branch, call, signal, start });
}

/** A run keeps what it was begun on. */
export function requireSameStart(store: RunStore, history: History, { base, after }: Partial<RunOptions>): void {
  const { started, id, options } = history;
  if (base !== undefined && base !== started.base) {
    throw new Refusal(
      `${id} was started on ${started.base}, and a run keeps its base.\nLeave --base out: cplat resume ${id}`,
    );
  }
  if (after !== undefined && after !== options.after)
    throw new Refusal(
      `${id} has begun already, so it cannot come after ${after}.\nLeave --after out: cplat resume ${id}`,
    );
  refuseIfParentDenied(store, history);
}

export async function carryOn(launch: Launch, history: History, readTo: number): Promise<Outcome | Idle> {
  const { store, secrets, listener, call, signal, answer } = launch;
  const { started, id } = history;
  requireSameStart(store, history, launch.options);
  const gitDir = gitDirsAt(started.worktree)?.gitDir;
  if (gitDir) refuseNewerUnitsFile(gitDir);
  const root = store.operatorsRoot(history);
  await using branch = new Branch(root, started.branch);
  if (call.unit !== undefined && !answer && isKnownDone(history, call.unit, (await branch.tip())?.id))
    return { idle: `${call.unit} is done.`, history };
  const config = loadConfig(root);
  // Acting on an answer seldom takes a session, so it does not wait for a login, or for the operator's own machine.
  const answered = answer ? answer.reason === undefined : history.approval?.verdict === 'allow';
  const typedSandbox = launch.options.sandbox ?? history.options.sandbox;
  const requireAgent = answered ? () => requireMachine(config, root, typedSandbox) : undefined;
  const manager = new WorktreeManager(root);
  const [account, sandbox] = await Promise.all([
    answered ? requireGit(root).then(() => undefined) : requireMachine(config, root, typedSandbox),
    chooseSandbox(manager.repository, config.agent.sandbox, typedSandbox),
  ]);
  const rules = rulesToGoOnWith(history, config, secrets, root);

  const lastSeen = store.readLive(id);
  const journal = new Journal(store, history, secrets, listener, readTo);
  journal.record({
    type: 'run.resumed',
    command: launch.command ?? history.command,
    options: optionsFor(history.options, { ...launch.options, ...(account && { subscription: account.subscription }) }),
  });
  const budget = overrideBudget(
    history.listing?.budget ?? defaultBudget(0, 0, history.options.subscription),
    config.budget,
    history.options.budget,
  );
  const specChanged = !answer && (await specHasChanged(store, history, branch));
  const confined = sandbox !== undefined;
  listener.begin(history, {
    account: account?.description,
    confined,
    logDir: journal.dir,
    notify: config.notify,
    rules,
    budget,
    specChanged,
  });
  if (answer) journal.record(answer);
  manager.confine(sandbox, journal.owner);
  return await supervise({ journal, config, rules, manager, branch, call, signal, lastSeen, requireAgent });
}

/** The ledger holds a command with its secrets taken out. While cplat.yaml still has that command, it has them. */
export function rulesToGoOnWith({ ready }: History, config: Config, secrets: Secrets, root: string): RunRules {
  const recorded = ready?.rules ?? rulesOf(config);
  learnSecrets(secrets, root, pathsToCopy(root, recorded.copy));
  const restore = (kept: string | undefined, now: string | undefined): string | undefined =>
    now && secrets.redact(now) === kept ? now : kept;
  const gates = Object.entries(recorded.gates).map(([name, kept]) => [
    name,
    restore(kept, config.gates[name as keyof Config['gates']]),
  ]);
  return { ...recorded, setup: restore(recorded.setup, config.setup), gates: Object.fromEntries(gates) };
}
