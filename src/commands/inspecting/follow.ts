import { setTimeout as sleep } from 'node:timers/promises';

/** File events are lost on network disks and when a file is replaced; looking five times a second costs next to nothing. */
const POLL_MS = 200;

export function nextLook(signal?: AbortSignal): Promise<void> {
  return sleep(POLL_MS, undefined, { signal }).catch(() => {});
}
