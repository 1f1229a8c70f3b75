import { closeSync } from 'node:fs';
import { constants } from 'node:os';

export const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
export type SignalName = (typeof SIGNALS)[number];

export class Interrupted extends Error {
  override readonly name = 'Interrupted';
  readonly exitCode: number;

  constructor(readonly signal: SignalName) {
    super(`interrupted by ${signal}`);
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** As it exits, Node restores the terminal's settings, and dumps core if the terminal has been closed. */
function letGoOfTerminal(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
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
  for (const signal of SIGNALS) process.on(signal, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of SIGNALS) process.off(signal, abort);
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
