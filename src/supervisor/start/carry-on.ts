import { learnSecrets, pathsToCopy } from '../../gates/provision.ts';
import { type Config, loadConfig } from '../../host/config/config.ts';
import { Refusal } from '../../host/errors.ts';
import { gitDirsAt } from '../../host/git/dirs.ts';
import { WorktreeManager } from '../../host/git/worktree-manager.ts';
import { chooseSandbox } from '../../host/sandbox/trial.ts';
import type { Secrets } from '../../host/text/secrets.ts';
import type { RunOptions, RunRules } from '../../ledger/run-events.ts';
import { refuseNewerUnitsFile } from '../../units/units-file.ts';
import { Branch } from '../branch/branch.ts';
import { defaultBudget, overrideBudget } from '../budget.ts';
import { refuseIfParentDenied } from '../queue/after.ts';
import type { History } from '../state/history.ts';
import { Journal } from '../state/journal.ts';
import type { RunStore } from '../state/run-store.ts';
import { type Outcome, supervise } from '../supervise.ts';
import { type Idle, type Launch, optionsFor } from './launch.ts';
import { requireGit, requireMachine } from './machine.ts';
import { rulesOf } from './preflight.ts';
import { isKnownDone } from './single-unit.ts';
import { specHasChanged } from './spec-drift.ts';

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
