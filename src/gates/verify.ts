import type { Worktree } from '../host/git/worktree.js';
import type { Removal, WorktreeManager } from '../host/git/worktree-manager.js';
import type { Command } from '../host/process/run.js';
import { runStep, type StepOptions, type StepResult } from '../host/process/step.js';

export const GATE_NAMES = ['build', 'lint', 'test'] as const;
export type GateName = (typeof GATE_NAMES)[number];
export type VerifyCommands = Partial<Record<GateName, Command>>;

export interface VerifyGateResult {
  passed: boolean;
  /** The steps that ran, in order. */
  steps: StepResult[];
}

export interface VerifyOptions extends StepOptions {
  /** Replaces the running of one step, for a caller that records or remembers results. */
  step?: (name: GateName, command: Command) => Promise<StepResult>;
}

/** Build, lint, test. Nothing runs after a failed build; a failed lint still lets the tests speak. */
export async function runVerifyGate(
  cwd: string,
  commands: VerifyCommands,
  options: VerifyOptions = {},
): Promise<VerifyGateResult> {
  const steps: StepResult[] = [];
  for (const name of GATE_NAMES) {
    const command = commands[name];
    if (command === undefined) continue;
    const step = await (options.step?.(name, command) ?? runStep(cwd, name, command, options));
    steps.push(step);
    if (name === 'build' && !step.passed) break;
  }
  return { passed: steps.every((step) => step.passed), steps };
}

/** Runs the gate, and on failure removes the worktree, with its uncommitted work saved under `refs/cplat/<owner>/`. */
export async function verifyAndClean(
  target: { manager: WorktreeManager; worktree: Worktree; owner: string },
  commands: VerifyCommands,
  options?: VerifyOptions,
): Promise<VerifyGateResult & { removal: Removal | undefined }> {
  const { manager, worktree, owner } = target;
  const result = await runVerifyGate(worktree.path, commands, { env: worktree.env(), ...options });
  return { ...result, removal: result.passed ? undefined : await manager.remove(worktree, owner) };
}
