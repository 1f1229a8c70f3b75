import { GATE_NAMES, type GateName } from '../host/config/gate-names.ts';
import { Refusal } from '../host/errors.ts';
import type { CommittedWork, TaskWorktree } from '../host/git/task-worktree.ts';
import type { Removal, WorktreeManager } from '../host/git/worktree-manager.ts';
import type { Command } from '../host/process/run.ts';
import { runStep, type StepOptions, type StepResult } from '../host/process/step.ts';

export type VerifyCommands = Partial<Record<GateName, Command>>;

export interface VerifyGateResult {
  passed: boolean;
  /** The steps that ran, in order. */
  steps: StepResult[];
}

export interface VerifyAndCleanResult extends VerifyGateResult, CommittedWork {
  /** Undefined when it passed. */
  removal: Removal | undefined;
}

/** @internal The gate itself, for a caller that runs, records or remembers each step in its own way. */
export async function runInGateOrder<C>(
  commands: Partial<Record<GateName, C>>,
  run: (name: GateName, command: C) => Promise<StepResult>,
): Promise<VerifyGateResult> {
  // A misspelt name would otherwise be a pass with nothing run.
  const stray = Object.keys(commands).find((key) => !GATE_NAMES.some((name) => name === key));
  if (stray) throw new Refusal(`There is no gate called "${stray}". The gates are ${GATE_NAMES.join(', ')}.`);
  const steps: StepResult[] = [];
  for (const name of GATE_NAMES) {
    const command = commands[name];
    if (command === undefined) continue;
    const step = await run(name, command);
    steps.push(step);
    if (name === 'build' && !step.passed) break;
  }
  return { passed: steps.every((step) => step.passed), steps };
}

/** Build, lint, test, in `cwd`. Nothing runs after a failed build; a failed lint still lets the tests speak. */
export function runVerifyGate(cwd: string, commands: VerifyCommands, options?: StepOptions): Promise<VerifyGateResult> {
  return runInGateOrder(commands, (name, command) => runStep(cwd, name, command, options));
}

/** Commits what the worktree holds, and runs the gate on that commit. On failure the work is saved and the worktree wiped. */
export async function verifyAndClean(
  manager: WorktreeManager,
  worktree: TaskWorktree,
  commands: VerifyCommands,
  options: StepOptions = {},
): Promise<VerifyAndCleanResult> {
  const work = await worktree.commitAll();
  const result = await runInGateOrder(commands, (name, command) => worktree.runStep(name, command, options)).finally(
    () => worktree.clearLeftovers(work.commit),
  );
  return { ...result, ...work, removal: result.passed ? undefined : await manager.wipe(worktree) };
}
