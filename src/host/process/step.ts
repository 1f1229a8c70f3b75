import { duration, lastChars, printable, shellQuote } from '../text/text.ts';
import { type Command, type RunOptions, runCommand } from './run.ts';

/** The outcome of one of the project's own commands: setup, a gate or a check. */
export interface StepResult {
  name: string;
  command: string;
  passed: boolean;
  /** Null when a signal ended it. */
  exitCode: number | null;
  timedOut: boolean;
  /** The last 64 KB of what it printed. */
  output: string;
  durationMs: number;
}

export type StepOptions = Pick<RunOptions, 'env' | 'signal' | 'timeoutMs'>;

const DEFAULT_TIMEOUT_MS = 30 * 60_000;

export async function runStep(
  cwd: string,
  name: string,
  command: Command,
  options: StepOptions & Pick<RunOptions, 'confinement'> = {},
): Promise<StepResult> {
  const { env, signal, confinement, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const settings = { cwd, env, signal, timeoutMs, confinement, pipes: { stdin: false, stdout: true } };
  const { passed, exitCode, timedOut, output, durationMs } = await runCommand(command, settings);
  const text = typeof command === 'string' ? command : command.map(shellQuote).join(' ');
  return { name, command: text, passed, exitCode, timedOut, output, durationMs };
}

/** The shell's exit codes for a program that is missing or cannot be executed. */
export function couldNotRun({ exitCode }: Pick<StepResult, 'exitCode'>): boolean {
  return exitCode === 126 || exitCode === 127;
}

/** What failed and the end of its output, for a person or a model. Redact the output first: it is cut here. */
export function describeFailure(step: StepResult, outputChars = 3000): string {
  const ending = step.timedOut
    ? `timed out after ${duration(step.durationMs)} (gateTimeout)`
    : step.exitCode === null
      ? 'was killed'
      : `exited ${step.exitCode}`;
  return `${step.name}: \`${step.command}\` ${ending}\n${lastChars(printable(step.output).trim(), outputChars)}`.trim();
}
