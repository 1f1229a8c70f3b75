import { Refusal } from '../../host/errors.ts';
import type { History } from '../state/history.ts';

/** Why `--unit` cannot have the unit that it asked for. */
export function unitRefusal({ listing, command, id }: History, asked: string, open: string | undefined): Refusal {
  return new Refusal(
    listing?.units.includes(asked)
      ? `${asked} cannot run while ${open} is open.\nType: cplat ${command} ${id} --unit ${open}`
      : `There is no unit ${asked}.\nList them: cplat status ${id}`,
  );
}

/**
 * Answers `--unit` from the ledger, where nothing has changed since the run came to rest. Resuming it only to find
 * that there is nothing to do would turn a waiting, escalated, denied or built run into a stopped one.
 */
export function isKnownDone(history: History, asked: string, tip: string | undefined): boolean {
  const { ended, listing, checkpoints, skipped } = history;
  if (!listing || !tip || ended?.commit !== tip || ended.state === 'stopped') return false;
  if (asked !== 'land' && checkpoints.has(asked)) return true;
  const open = history.openUnit ?? 'land';
  if (asked !== open && !skipped.has(open)) throw unitRefusal(history, asked, open);
  return false;
}
