import { closeSync, fstatSync } from 'node:fs';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { readProc } from './table.ts';

export const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
export type SignalName = (typeof SIGNALS)[number];

export class Interrupted extends Error {
  static readonly PREFIX = 'interrupted by ';
  override readonly name = 'Interrupted';
  readonly exitCode: number;

  constructor(readonly signal: SignalName) {
    super(Interrupted.PREFIX + signal);
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** As it exits, Node restores the terminal's settings, and dumps core if the terminal has been closed. */
function letGoOfTerminal(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
}

/**
 * Node, unlike bun, forgets as it starts that `nohup` had it ignore a hang-up. Two signs are left: a shell names the
 * program that it ran in `$_`, and `nohup` sends to a file the output that would have gone to the terminal.
 */
function isUnderNohup(): boolean {
  const stillIgnored = /^SigIgn:.*[13579bdf]$/m.test(readProc(process.pid, 'status'));
  if (stillIgnored) return true;
  if (process.stdout.isTTY || process.stderr.isTTY) return false;
  const output = fstatSync(1);
  return basename(process.env._ ?? '') === 'nohup' || output.isFile() || output.isCharacterDevice();
}

let endsOn: readonly SignalName[] | undefined;

/** Asked once, before any handler is set. From then on a hang-up that is to be ignored stays so. */
function endingSignals(): readonly SignalName[] {
  if (endsOn) return endsOn;
  endsOn = isUnderNohup() ? SIGNALS.filter((signal) => signal !== 'SIGHUP') : SIGNALS;
  if (endsOn !== SIGNALS)
    process.on('SIGHUP', () => process.off('exit', letGoOfTerminal).once('exit', letGoOfTerminal));
  return endsOn;
}

/** While `work` runs, a signal aborts it with `Interrupted` instead of ending the process, so that it can tidy up. */
export async function interruptibly<T>(
  work: (signal: AbortSignal) => Promise<T>,
  onEachSignal?: () => void,
): Promise<T> {
  const controller = new AbortController();
  const abort = (signal: SignalName): void => {
    if (signal === 'SIGHUP' && !controller.signal.aborted) process.once('exit', letGoOfTerminal);
    controller.abort(new Interrupted(signal));
    onEachSignal?.();
  };
  const signals = endingSignals();
  for (const signal of signals) process.on(signal, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of signals) process.off(signal, abort);
  }
}

/** Stops waiting when `signal` aborts, and rejects with its reason. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
