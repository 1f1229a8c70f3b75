import { afterAwake } from '../host/process/clock.ts';
import type { Ending } from '../ledger/run-events.ts';
import type { AgentRequest } from './agent.ts';

export interface Deadlines {
  /** The agent has shown that it is alive. Silence counts from now, and is allowed for at least `atLeastMs`. */
  heard(atLeastMs?: number): void;
  clear(): void;
}

/** Calls `cut` when a session falls silent, runs out of minutes or is interrupted. */
export function watchDeadlines(
  { config, limits, signal, hooks }: AgentRequest,
  cut: (ending: Ending) => void,
): Deadlines {
  const interrupt = (): void => cut('interrupted');
  const cancelMinutes = afterAwake(limits.ms ?? Infinity, () => cut('budget'));
  let cancelSilence: (() => void) | undefined;
  let cleared = false;
  function heard(atLeastMs = 0): void {
    cancelSilence?.();
    if (cleared) return;
    cancelSilence = afterAwake(Math.max(config.agent.idleTimeoutMs, atLeastMs), () =>
      hooks?.isBusy() ? heard() : cut('silent'),
    );
  }
  heard();
  signal.addEventListener('abort', interrupt);
  if (signal.aborted) queueMicrotask(interrupt);
  return {
    heard,
    clear() {
      cleared = true;
      cancelMinutes();
      cancelSilence?.();
      signal.removeEventListener('abort', interrupt);
    },
  };
}
