import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs as backoff } from '../../../host/backoff.ts';
import { Escalation } from '../../run.ts';

/** GitHub or the remote did not answer, and may if it is asked again. */
export class Outage extends Escalation {
  constructor(reason: string, detail: string) {
    super('environment', reason, detail);
  }
}

export const REQUEST_TIMEOUT_MS = 2 * 60_000;

/** How long to pause after `tries` earlier pauses. */
export function backoffMs(tries: number, growth = 2): number {
  return backoff(tries, { firstMs: 250, longestMs: 16_000, growth });
}

export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(Math.max(ms, 0), undefined, { signal }).catch(() => signal.throwIfAborted());
}

/**
 * Repeats `work` through an outage, by default for half a minute. A request that failed may still have taken effect,
 * so work that writes must look first.
 */
export async function patiently<T>(signal: AbortSignal, work: () => Promise<T>, retries = 7): Promise<T> {
  for (let tries = 0; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Outage) || tries >= retries) throw error;
      await pause(backoffMs(tries), signal);
    }
  }
}
