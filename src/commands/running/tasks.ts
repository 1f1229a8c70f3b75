import { isAlive } from '../../host/process/table.ts';
import type { FlatLedger } from '../../ledger/flat-ledger.ts';

/** The one-shot task that wrote last, if no run has written since. */
export function latestTask(ledger: FlatLedger): string | undefined {
  const [newest] = ledger.readBackward();
  return newest?.type.startsWith('pipeline.') ? newest.run : undefined;
}

/** How a one-shot task stands; undefined if `id` names none. One whose process was killed is over too. */
export function taskState(ledger: FlatLedger, id: string): 'running' | 'over' | undefined {
  const [last] = ledger.readBackward({ run: id, typePrefix: 'pipeline.' });
  return last && (typeof last.owner === 'string' && isAlive(last.owner) ? 'running' : 'over');
}
