import { unitsOf } from '../../units/unit.ts';
import type { UnitRow } from '../../units/units-file.ts';
import type { History } from './history.ts';

/** The run's units, as `status` and `cplat-units.json` show them. `alive`: a supervisor is at work on the run. */
export function unitRows(history: History, { alive }: { alive: boolean }): UnitRow[] {
  const sessions = new Map<string, number>();
  for (const { started } of history.sessions) sessions.set(started.unit, (sessions.get(started.unit) ?? 0) + 1);
  const rows = (history.listing?.units ?? unitsOf(undefined)).map((id): UnitRow => {
    const checkpoint = history.checkpoints.get(id);
    const skipped = checkpoint?.skipped !== undefined || (history.skipped.has(id) && id !== 'verification');
    return {
      id,
      status: skipped ? 'skipped' : checkpoint ? 'done' : 'open',
      sessions: sessions.get(id) ?? 0,
      stalls: history.stalls.get(id) ?? 0,
      commit: checkpoint?.commit ?? null,
    };
  });
  return alive && history.ready && !history.ended ? withRunningUnit(rows) : rows;
}

/** Units run in order, so the one being worked on is the first that is open. */
export function withRunningUnit(rows: UnitRow[]): UnitRow[] {
  const first = rows.find(({ status }) => status === 'open');
  return rows.map((row) => (row === first ? { ...row, status: 'running' } : row));
}
