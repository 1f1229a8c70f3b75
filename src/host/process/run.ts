import { afterAwake, awakeMs } from './clock.ts';
import { countAsGarbage } from './garbage.ts';
import { type JobOptions, startJob } from './job.ts';
import { Tail } from './tail.ts';

/** A string is run by `sh`; a list is run as it stands, with no shell. */
export type Command = string | readonly string[];

export interface RunOptions extends Omit<JobOptions, 'stdin'> {
  input?: string;
  timeoutMs?: number;
  /** Ends the command, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Keeps the whole of stdout, apart from `output`. */
  captureStdout?: boolean;
  onOutput?: (chunk: Uint8Array) => void;
}

export interface CommandResult {
  passed: boolean;
  exitCode: number | null;
  timedOut: boolean;
  /** The end of what it printed. */
  output: string;
  stdout: string;
  durationMs: number;
}

const OUTPUT_BYTES = 64 * 1024;

export async function runCommand(command: Command, options: RunOptions): Promise<CommandResult> {
  const { input, signal, timeoutMs = Infinity } = options;
  signal?.throwIfAborted();
  const started = awakeMs();
  const argv = typeof command === 'string' ? ['/bin/sh', '-c', '--', command] : command;
  const job = startJob(argv, { ...options, stdin: input === undefined ? 'ignore' : 'pipe' });
  job.stdin?.end(input);

  const tail = new Tail(OUTPUT_BYTES);
  const stdout: Buffer[] = [];
  const keep = (chunk: Buffer): void => {
    tail.add(chunk);
    countAsGarbage(chunk.length);
    options.onOutput?.(chunk);
  };
  job.stdout.on('data', options.captureStdout ? (chunk: Buffer) => stdout.push(chunk) : keep);
  job.stderr.on('data', keep);

  let timedOut = false;
  const cancelTimeout = afterAwake(timeoutMs, () => {
    timedOut = true;
    void job.end();
  });
  signal?.addEventListener('abort', job.end);
  const { exitCode, startError } = await job.exit;
  cancelTimeout();
  signal?.removeEventListener('abort', job.end);
  signal?.throwIfAborted();

  return {
    passed: exitCode === 0 && !timedOut,
    exitCode,
    timedOut,
    output: startError ?? tail.text(),
    stdout: Buffer.concat(stdout).toString(),
    durationMs: Math.round(awakeMs() - started),
  };
}
