import { requireAgent } from '../../agent/account.ts';
import type { Visit } from '../../gates/checkouts.ts';
import type { Config } from '../../host/config/config.ts';
import { GATE_NAMES } from '../../host/config/gate-names.ts';
import { Refusal } from '../../host/errors.ts';
import { isAncestor, signsCommits, tryGit } from '../../host/git/run.ts';
import { keepCommit } from '../../host/git/worktree.ts';
import { couldNotRun, describeFailure, type StepResult } from '../../host/process/step.ts';
import { requireOperatorMachine } from '../../host/process/trust.ts';
import type { RunRules } from '../../ledger/run-events.ts';
import { commitFiles } from '../branch/own-commit.ts';
import { Escalation, type RunParts } from '../run.ts';
import type { Outset } from './intake.ts';

/** `git merge-tree --write-tree` came with it. */
const OLDEST_GIT = [2, 38] as const;

export async function requireGit(root: string): Promise<string> {
  const [version, identity] = await Promise.all([
    tryGit(root, ['version']),
    tryGit(root, ['var', 'GIT_COMMITTER_IDENT']),
  ]);
  const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(version.stdout)?.slice(1).map(Number) ?? [];
  if ((major - OLDEST_GIT[0] || minor - OLDEST_GIT[1]) < 0) {
    throw new Refusal(
      `cplat needs git ${OLDEST_GIT.join('.')} or later, and found ${version.stdout.trim() || 'none'}.\nInstall a newer git.`,
    );
  }
  if (!identity.passed) {
    throw new Refusal(
      'git has no identity to commit with.\nType: git config --global user.name "Your Name" && git config --global user.email you@example.com',
    );
  }
  return version.stdout.trim();
}

/** What must hold before a full agent starts. Resolves to the account that will pay. */
export async function requireMachine(config: Config, root: string): Promise<string> {
  requireOperatorMachine();
  const [git, agent] = await Promise.allSettled([requireGit(root), requireAgent(config, root)]);
  if (git.status === 'rejected') throw git.reason;
  if (agent.status === 'rejected') throw agent.reason;
  return agent.value;
}

export function rulesOf({ gates, setup, setupPending, copy, tests, review }: Config): RunRules {
  return { gates, setup, setupPending, copy, tests, review };
}

/** Runs `setup` and the gates on the base, commits the spec, and records that the run may spend money. */
export async function getReady(parts: RunParts, outset: Outset): Promise<void> {
  const { journal, branch, benches, workplace } = parts;
  const { history } = journal;
  const { origin, adopted, specFiles, derived } = outset;
  const { worktree } = workplace;

  await requireSigning(parts, origin);
  const excused = await checkBase(parts, origin);
  if (!adopted) {
    const stale = await branch.tip();
    if (stale && !(await isAncestor(worktree.path, stale.id, origin))) {
      const ref = await keepCommit(worktree.path, history.id, stale.id);
      journal.record({ type: 'saved', ref, what: `${branch.name} as an earlier run left it` });
    }
    await worktree.git(['branch', '--force', '--no-track', '--', branch.name, origin]);
    await worktree.git(['symbolic-ref', 'HEAD', `refs/heads/${branch.name}`]);
    workplace.knownClean(origin, branch.name);
  }
  if (specFiles.size > 0) {
    const commit = {
      message: `docs: add the spec for ${history.id}`,
      files: specFiles,
      skipHooks: adopted !== undefined,
    };
    await commitFiles(workplace, commit, benches.checkouts.stepOptions).catch((error: unknown) => {
      if (!(error instanceof Escalation)) throw error;
      throw new Refusal(
        `${error.message}:\n${error.detail}\nMend that, or commit the spec yourself, then type the same command again.`,
      );
    });
  }
  const { rules } = benches.checkouts;
  journal.record({ type: 'run.ready', rules, origin, commit: (await branch.head()).id, excused, derived });
}

/** A key whose passphrase is asked for on the terminal signs for the operator, and for no session. */
async function requireSigning({ workplace, benches }: RunParts, origin: string): Promise<void> {
  const { worktree } = workplace;
  if (!(await signsCommits(worktree.path))) return;
  const args = ['commit-tree', '-S', '-m', 'A trial of signing', `${origin}^{tree}`];
  const { passed, output } = await worktree.tryGit(args, benches.checkouts.stepOptions);
  if (passed) return;
  throw new Refusal(
    `No session was started: commit.gpgSign is set, and git cannot sign without a terminal.\n${output.trim()}\nUnlock the key in ssh-agent or gpg-agent, then type the same command again.`,
  );
}

/** Resolves to the gates that are red on the base, where `--allow-red` lets that pass. */
async function checkBase(parts: RunParts, origin: string): Promise<string[]> {
  const { journal, benches } = parts;
  const { started, options } = journal.history;
  const refuse = (failures: StepResult[], advice: string): Refusal =>
    new Refusal(
      [
        `No session was started: this already fails on ${started.base}.`,
        ...failures.map((step) => describeFailure(step, 1500)),
        advice,
      ].join('\n'),
    );

  const setup = await benches.setUpWorktree(await visitTo(parts, origin, undefined));
  if (setup)
    throw refuse(
      [setup],
      'Mend it, or correct `setup` in cplat.yaml. If it needs an ignored file, list that under `copy`.',
    );
  const failures = await redGatesAt(parts, origin, undefined);
  if (failures.some((step) => couldNotRun(step) || step.name === 'setup')) {
    throw refuse(failures, 'Install the missing program, or correct `setup` or `gates` in cplat.yaml.');
  }
  if (failures.length > 0 && !options.allowRed) {
    throw refuse(
      failures,
      'Mend it and commit, or add --allow-red. If it needs an ignored file, list that under `copy` in cplat.yaml.',
    );
  }
  return failures.map(({ name }) => name);
}

async function visitTo({ branch }: RunParts, commit: string, unit: string | undefined): Promise<Visit> {
  return { place: 'here', commit, tree: (await branch.objects.commit(commit))?.tree ?? '', unit };
}

/** The gates that fail on a commit of the base. With `--allow-red`, a failed build does not stop the others. */
export async function redGatesAt(parts: RunParts, commit: string, unit: string | undefined): Promise<StepResult[]> {
  const { benches, journal } = parts;
  return benches.visit(await visitTo(parts, commit, unit), async (bench) => {
    const first = await bench.gates(GATE_NAMES, { rerun: true });
    if (!journal.history.options.allowRed || first[0]?.name !== 'build') return first;
    benches.checkouts.excused = ['build'];
    return [...first, ...(await bench.gates(['lint', 'test'], { rerun: true }))];
  });
}
