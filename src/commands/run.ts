import { humanInterruptGate } from '../gates/interrupt.ts';
import { learnSecrets, pathsToCopy } from '../gates/provision.ts';
import { loadTestedConfig, refuseConfigInSubfolder } from '../host/config/config.ts';
import { EXIT, Refusal } from '../host/errors.ts';
import { git, resolveCommit } from '../host/git/run.ts';
import { Interrupted, interruptibly } from '../host/process/signals.ts';
import { Secrets } from '../host/text/secrets.ts';
import { oneLine } from '../host/text/text.ts';
import { executePipeline } from '../pipeline/execution-pipeline.ts';
import type { Proof } from '../proof/proof.ts';
import { defaultBudget, describeCap, overrideBudget } from '../supervisor/budget.ts';
import { requireMachineAndSandbox } from '../supervisor/start/machine.ts';
import { printJson } from './output.ts';
import { proveWork } from './running/proof.ts';
import { isKept, mergeCommand, removeCommand, report } from './running/report.ts';
import { OneSession } from './running/session.ts';
import { Screen } from './screen.ts';
import { describeGates, describeSandbox, describeSaved, table } from './shipping/banner.ts';
import type { RunFlags } from './shipping/flags.ts';
import { openStore } from './store.ts';

type Flags = Pick<RunFlags, 'yes' | 'budget' | 'model' | 'base' | 'sandbox' | 'json'>;

export async function run(task: string, flags: Flags): Promise<number> {
  if (!task.trim()) throw new Refusal('The task is empty.\nSay what to do: cplat run "rename getUser to findUser"');
  const secrets = new Secrets();
  const store = openStore(secrets);
  const { root } = store.repository;
  refuseConfigInSubfolder(root, process.cwd());
  const config = loadTestedConfig(root);
  // Commander makes it true when the option is not typed.
  const typedSandbox = flags.sandbox === false ? false : undefined;
  const [account, sandbox] = await requireMachineAndSandbox(store.repository, config, typedSandbox);
  learnSecrets(secrets, root, pathsToCopy(root, config.copy));
  const checkedOut = (await git(root, ['branch', '--show-current'])) || undefined;
  const from = flags.base ?? config.base;
  if (from !== undefined && !(await resolveCommit(root, `refs/heads/${from}`)))
    throw new Refusal(`There is no branch called "${oneLine(from)}" to start from.\nList the branches: git branch`);
  const budget = overrideBudget(defaultBudget(0, 0, account.subscription), config.budget, flags.budget ?? {});

  const screen = new Screen(flags.json ? process.stderr : process.stdout, secrets, false);
  screen.line(oneLine(secrets.redact(task), 68), ['bold', 'cplat run']);
  const rows = table([
    ['from', `the last commit of ${from ?? checkedOut ?? 'this checkout'}`],
    ['setup', config.setup],
    ['gates', describeGates({ ...config.gates })],
    ['budget', `${describeCap(budget.usd)}, ${budget.minutes} minutes`],
    ['account', account.description],
    ['sandbox', describeSandbox(sandbox !== undefined)],
  ]);
  screen.line(`${rows}\n`);

  return interruptibly(async (signal) => {
    const session = new OneSession({
      store,
      config,
      model: flags.model,
      budget,
      screen,
      signal,
    });
    let proof: Proof | undefined;
    const { entry, verify, thrown } = await executePipeline({
      ...{ taskName: secrets.redact(task), agentPrompt: task, repoRoot: root, secrets, signal, sandbox },
      onSaved: (ref, what) => screen.line(describeSaved(ref, what), ['yellow', '!']),
      from: from && `refs/heads/${from}`,
      gates: config.gates,
      gateTimeoutMs: config.gateTimeoutMs,
      agent: (worktree, prompt) => session.work(worktree, prompt),
      spentUsd: () => session.usd,
      async ask(summary, { origin, commit }) {
        const title = oneLine(secrets.redact(task), 60);
        proof = await proveWork(screen, { root, config, sandbox, signal, origin, commit, title });
        screen.settle();
        const needsPerson = proof !== undefined && proof.verdict !== 'proved';
        if (needsPerson && (flags.yes || !process.stdin.isTTY)) return { verdict: 'flagged', answered: false };
        return flags.yes ? { verdict: 'allow', answered: false } : humanInterruptGate(summary, { signal });
      },
    }).finally(() => screen.settle());

    const merge = mergeCommand(entry, verify, from === checkedOut ? undefined : from);
    report(screen, entry, verify, merge);
    if (isKept(entry)) screen.line(`Remove it afterwards:\n  ${await removeCommand(root, entry)}`);
    if (flags.json) printJson({ ...entry, changed: verify?.changed, merge, proof });
    if (thrown?.error instanceof Interrupted) return thrown.error.exitCode;
    if (thrown?.error instanceof Refusal) return EXIT.refused;
    if (entry.outcome === 'flagged') return EXIT.waiting;
    return entry.outcome === 'approved' ? EXIT.done : EXIT.failed;
  });
}
