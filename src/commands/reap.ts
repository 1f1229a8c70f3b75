import { EXIT } from '../host/errors.ts';
import { endOrphansOf } from '../host/process/sweep.ts';

/** Run by the watchdog when the cplat that it watched has died. */
export async function reap(owner: string, groups: string): Promise<number> {
  await endOrphansOf(owner, groups.split(' ').map(Number).filter(Boolean));
  await (await import('../proof/standalone.ts')).clearAbandonedProofs();
  return EXIT.done;
}
