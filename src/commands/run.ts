import { humanInterruptGate } from '../gates/interrupt.js';
import { loadConfig, refuseConfigInSubfolder } from '../host/config/config.js';
import { EXIT, Refusal } from '../host/errors.js';
import { git, resolveCommit } from '../host/git/run.js';
import { learnSecrets, pathsToCopy } from '../host/provision.js';
import { Secrets } from '../host/secrets.js';
import { Interrupted, interruptibly } from '../host/signals.js';
import { dollars, oneLine } from '../host/text.js';
import { executePipeline } from '../pipeline/execution-pipeline.js';
import { defaultBudget, overrideBudget } from '../supervisor/budget.js';
import { requireMachine } from '../supervisor/preflight.js';
import { printJson } from './output.js';
import { mergeCommand, removeCommand, report } from './running/report.js';
import { OneSession } from './running/session.js';
import type { RunFlags } from './shipping/flags.js';
import { describeGates, table } from './shipping/narrator.js';
import { Screen } from './shipping/screen.js';
import { openStore } from './store.js';

type Flags = Pick<RunFlags, 'yes' | 'budget' | 'model' | 'base' | 'json'>;

export async function run(task: string, flags: Flags): Promise<number> {
  if (!task.trim()) throw new Refusal('The task is empty.\nSay what to do: cplat run "rename getUser to findUser"');
  const secrets = new Secrets();
  const store = openStore(secrets);
  const { root } = store.repository;
  refuseConfigInSubfolder(root, process.cwd());
  const config = loadConfig(root);
  const account = await requireMachine(config, root);
  learnSecrets(secrets, root, pathsToCopy(root, config.copy));
  const checkedOut = (await git(root, ['branch', '--show-current'])) || undefined;
  const from = flags.base ?? config.base;
  if (from !== undefined && !(await resolveCommit(root, `refs/heads/${from}`)))
    throw new Refusal(`There is no branch called "${oneLine(from)}" to start from.\nList the branches: git branch`);
  const budget = overrideBudget(defaultBudget(0, 0), config.budget, flags.budget ?? {});
  const model = flags.model ?? config.agent.models.task ?? config.agent.model;

  const screen = new Screen(flags.json ? process.stderr : process.stdout, secrets, false);
  screen.line(oneLine(secrets.redact(task), 68), ['bold', 'cplat run']);
  const rows = table([
    ['from', `the last commit of ${from ?? checkedOut ?? 'this checkout'}`],
    ['setup', config.setup],
    ['gates', describeGates({ ...config.gates })],
    ['budget', `${dollars(budget.usd)}, ${budget.minutes} minutes`],
    ['account', account],
  ]);
  screen.line(`${rows}\n`);

  return interruptibly(async (signal) => {
    const session = new OneSession({ store, config, base: from ?? checkedOut, model, budget, screen, signal });
    const { entry, verify, thrown } = await executePipeline({
      ...{ taskName: secrets.redact(task), agentPrompt: task, repoRoot: root, secrets, signal },
      from: from && `refs/heads/${from}`,
      gates: config.gates,
      gateTimeoutMs: config.gateTimeoutMs,
      agent: (worktree, prompt) => session.work(worktree, prompt),
      spentUsd: () => session.usd,
      async ask(summary) {
        screen.settle();
        return flags.yes ? { verdict: 'allow', answered: false } : humanInterruptGate(summary, { signal });
      },
    }).finally(() => screen.settle());

    const merge = mergeCommand(entry, verify, from === checkedOut ? undefined : from);
    report(screen, entry, verify, merge);
    if (entry.outcome === 'approved') screen.line(`Remove it afterwards:\n  ${await removeCommand(root, entry)}`);
    if (flags.json) printJson({ ...entry, changed: verify?.changed, merge });
    if (thrown?.error instanceof Interrupted) return thrown.error.exitCode;
    if (thrown?.error instanceof Refusal) return EXIT.refused;
    return entry.outcome === 'approved' ? EXIT.done : EXIT.failed;
  });
}
