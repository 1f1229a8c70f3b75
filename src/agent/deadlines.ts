import { LONGEST_TIMER_MS } from '../host/process/run.ts';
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
  const expire = (ending: Ending): unknown =>
    ending === 'silent' && hooks?.isBusy() ? silence.refresh() : cut(ending);
  const after = (ms: number, ending: Ending): NodeJS.Timeout =>
    setTimeout(expire, Math.min(ms, LONGEST_TIMER_MS), ending);
  const interrupt = (): void => cut('interrupted');
  const minutes = after(Math.ceil(limits.ms ?? LONGEST_TIMER_MS) + 1, 'budget');
  let silence = after(config.agent.idleTimeoutMs, 'silent');
  let cleared = false;
  signal.addEventListener('abort', interrupt);
  if (signal.aborted) queueMicrotask(interrupt);
  return {
    heard(atLeastMs = 0) {
      clearTimeout(silence);
      if (!cleared) silence = after(Math.max(config.agent.idleTimeoutMs, atLeastMs), 'silent');
    },
    clear() {
      cleared = true;
      clearTimeout(minutes);
      clearTimeout(silence);
      signal.removeEventListener('abort', interrupt);
    },
  };
}
