import { explainConfinedFailure } from '../../gates/confined-failure.ts';
import type { Target } from '../../gates/runner.ts';
import type { Config } from '../../host/config/config.ts';
import { GATE_NAMES } from '../../host/config/gate-names.ts';
import { Refusal } from '../../host/errors.ts';
import { isAncestor } from '../../host/git/run.ts';
import { keepCommit } from '../../host/git/worktree.ts';
import { couldNotRun, describeFailure, type StepResult } from '../../host/process/step.ts';
import type { RunRules } from '../../ledger/run-events.ts';
import { isGateBlind } from '../../proof/running/blind-gate.ts';
import { TestRunner } from '../../proof/running/test-runner.ts';
import { testMatcher } from '../../proof/suite/test-files.ts';
import { commitFiles } from '../branch/own-commit.ts';
import { signingFailure } from '../branch/signing.ts';
import { inForm } from '../branch/subjects.ts';
import { Escalation, type Run } from '../run.ts';
import { gateLog } from '../state/gate-log.ts';
import type { StartingPoint } from './starting-point.ts';
import { findTicket } from './ticket.ts';

type Preparing = Pick<Run, 'journal' | 'branch' | 'work' | 'gates'>;

export function rulesOf(config: Config): RunRules {
  const { gates, gatesPending, gaps, setup, setupPending, copy, tests, mutants, unmutated, report, review } = config;
  return { gates, gatesPending, gaps, setup, setupPending, copy, tests, mutants, unmutated, report, review };
}

/** Runs `setup` and the gates on the base, commits the spec, and records that the run may spend money. */
export async function getReady(parts: Preparing, start: StartingPoint, rules: RunRules): Promise<void> {
  const { journal, branch, gates, work } = parts;
  const { history } = journal;
  const { origin, adopted, specFiles, derived } = start;
  const { worktree } = work;

  const unsigned = await signingFailure(worktree, gates.options);
  if (unsigned) throw new Refusal(`No session was started: ${unsigned.message}.\n${unsigned.detail}`);
  const excused = await checkBase(parts, origin);
  if (excused.length === 0) await refuseBlindGate(parts, origin, rules);
  if (!adopted) {
    const stale = await branch.tip();
    if (stale && !(await isAncestor(worktree.path, stale.id, origin))) {
      const ref = await keepCommit(worktree.path, history.id, stale.id);
      journal.record({ type: 'saved', ref, what: `${branch.name} as an earlier run left it` });
    }
    await worktree.git(['branch', '--force', '--no-track', '--', branch.name, origin]);
    await worktree.git(['symbolic-ref', 'HEAD', `refs/heads/${branch.name}`]);
    work.knownClean(origin, branch.name);
  }
  const ticket = await findTicket(parts, origin);
  if (specFiles.size > 0) {
    const message = `docs: add the spec for ${history.id}`;
    const commit = {
      message: ticket ? inForm(ticket.form, ticket.id, message) : message,
      files: specFiles,
      skipHooks: adopted !== undefined,
    };
    await commitFiles(work, commit, gates.options).catch((error: unknown) => {
      if (!(error instanceof Escalation)) throw error;
      throw new Refusal(
        `${error.message}:\n${error.detail}\nMend that, or commit the spec yourself, then type the same command again.`,
      );
    });
  }
  journal.record({ type: 'run.ready', rules, origin, commit: (await branch.head()).id, excused, derived, ticket });
}

/** Resolves to the gates that are red on the base, where `--allow-red` lets that pass. */
async function checkBase(parts: Preparing, origin: string): Promise<string[]> {
  const { journal } = parts;
  const { started, options } = journal.history;
  const refuse = (failures: StepResult[], advice: string): Refusal =>
    new Refusal(
      [
        `No session was started: this already fails on ${started.base}.`,
        ...failures.map((step) => describeFailure(step, 1500)),
        advice,
      ].join('\n'),
    );

  const setup = await setUpBase(parts, origin);
  if (setup) await refuseIfConfined(parts, origin, setup);
  if (setup)
    throw refuse(
      [setup],
      'Mend it, or correct `setup` in cplat.yaml. If it needs an ignored file, list that under `copy`.',
    );
  const failures = await redGatesAt(parts, origin, undefined);
  for (const step of failures) await refuseIfConfined(parts, origin, step);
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

async function refuseBlindGate(
  { branch: { objects }, gates }: Preparing,
  origin: string,
  rules: RunRules,
): Promise<void> {
  const base = await objects.commit(origin);
  const isBlind =
    base &&
    (await isGateBlind({
      ...{ objects, base, gates: gates.commands, isTest: testMatcher(rules.tests) },
      async onTree(place, tree, work, offline) {
        await using runner = new TestRunner(gates, { place, tree, offline, commit: origin });
        return await work(runner);
      },
    }));
  if (!isBlind) return;
  throw new Refusal(
    `No session was started: \`${gates.commands.test}\` still passes when the run's own Python files are broken, so it tests another copy of the project, as it does after \`pip install -e\`.\nHave it import the checkout that it runs in. In cplat.yaml, begin the test gate with PYTHONPATH=src (or PYTHONPATH=.), or have \`setup\` install the project into a .venv there.`,
  );
}

/** Also under `--allow-red`, which would otherwise excuse tests that are not red. */
async function refuseIfConfined(parts: Preparing, origin: string, step: StepResult): Promise<void> {
  const { checkouts, options } = parts.gates;
  const { worktree } = parts.work;
  // The trial runs unconfined, so it is only for code that the operator has taken in.
  if (
    !worktree.sandbox ||
    !(await isAncestor(worktree.path, origin, `refs/heads/${parts.journal.history.started.base}`))
  )
    return;
  const checkout = await checkouts.enter(await baseAt(parts, origin, undefined));
  const advice = await explainConfinedFailure(checkout.worktree, step, options).finally(() => {
    checkout.touched();
    return checkouts.leave(checkout, true);
  });
  if (advice) throw new Refusal(`No session was started.\n${describeFailure(step, 1500)}\n${advice}`);
}

async function baseAt({ branch, journal }: Preparing, commit: string, unit: string | undefined): Promise<Target> {
  const tree = (await branch.objects.commit(commit))?.tree ?? '';
  const excuseBuild = journal.history.options.allowRed;
  return { place: 'here', commit, tree, excuseBuild, onBase: unit === undefined, log: gateLog(journal, unit) };
}

async function setUpBase(parts: Preparing, commit: string): Promise<StepResult | undefined> {
  await using runner = new TestRunner(parts.gates, await baseAt(parts, commit, undefined));
  return await runner.setUpWorktree();
}

/** The gates that fail on a commit of the base. With `--allow-red`, a failed build does not stop the others. */
export async function redGatesAt(parts: Preparing, commit: string, unit: string | undefined): Promise<StepResult[]> {
  await using runner = new TestRunner(parts.gates, await baseAt(parts, commit, unit));
  const first = await runner.gates(GATE_NAMES, { rerun: true });
  if (!runner.target.excuseBuild || first[0]?.name !== 'build') return first;
  return [...first, ...(await runner.gates(['lint', 'test'], { rerun: true }))];
}
