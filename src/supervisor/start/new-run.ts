import { learnSecrets, pathsToCopy } from '../../gates/provision.ts';
import { Refusal } from '../../host/errors.ts';
import { WorktreeManager } from '../../host/git/worktree-manager.ts';
import type { EventOf, RunCommand } from '../../ledger/run-events.ts';
import { unitsOf } from '../../units/unit.ts';
import type { Branch } from '../branch/branch.ts';
import { worktreePathFor } from '../branch/run-worktree.ts';
import { budgetFor } from '../budget.ts';
import { parentOf } from '../queue/after.ts';
import type { History } from '../state/history.ts';
import { Journal } from '../state/journal.ts';
import { type Outcome, supervise } from '../supervise.ts';
import { type Launch, optionsFor } from './launch.ts';
import { requireMachineAndSandbox } from './machine.ts';
import { rulesOf } from './preflight.ts';
import type { Request } from './request.ts';
import { findStart } from './starting-point.ts';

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
