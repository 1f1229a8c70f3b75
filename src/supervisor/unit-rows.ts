import { unitsOf } from '../units/unit.js';
import type { UnitRow } from '../units/units-file.js';
import type { History } from './history.js';

export interface RowOptions {
  /** Whether a supervisor is at work on the run. */
  alive: boolean;
  onBranch?: (commit: string) => boolean;
}

/** The run's units, as `status` and `cplat-units.json` show them. */
export function unitRows(history: History, { alive, onBranch }: RowOptions): UnitRow[] {
  const sessions = new Map<string, number>();
  for (const { started } of history.sessions) sessions.set(started.unit, (sessions.get(started.unit) ?? 0) + 1);
  let working = alive && history.ready !== undefined && !history.ended;
  return (history.listing?.units ?? unitsOf(undefined)).map((id) => {
    const recorded = history.checkpoints.get(id);
    const checkpoint = recorded && onBranch?.(recorded.commit) !== false ? recorded : undefined;
    const skipped = checkpoint?.skipped !== undefined || (history.skipped.has(id) && id !== 'verification');
    const status = skipped ? 'skipped' : checkpoint ? 'done' : working ? 'running' : 'open';
    if (status === 'running') working = false;
    return {
      id,
      status,
      sessions: sessions.get(id) ?? 0,
      stalls: history.stalls.get(id) ?? 0,
      commit: checkpoint?.commit ?? null,
    };
  });
}
