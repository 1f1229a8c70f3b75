import { total } from '../../host/lists.ts';
import type { UnitSpend } from '../../proof/report/report.ts';
import type { Plan } from '../../units/plan/plan.ts';
import { taskIdOf } from '../../units/unit.ts';
import type { History } from '../state/history.ts';
import { unitRows } from '../state/unit-rows.ts';

/** A unit that the plan has since dropped is listed too if it had a session, so that the spend adds up. */
export function timelineOf(history: History, plan: Plan | undefined): UnitSpend[] {
  const states = new Map(unitRows(history, { alive: false }).map(({ id, status }) => [id, status]));
  const sessionsOf = Map.groupBy(history.sessions, ({ started }) => started.unit);
  const gatesOf = Map.groupBy(history.gates, ({ unit, session }) => !session && unit);
  const titles = new Map(plan?.tasks.map(({ id, title }) => [id, title]));
  return [...new Set([...states.keys(), ...sessionsOf.keys()])].map((unit) => {
    const sessions = sessionsOf.get(unit) ?? [];
    const state = states.get(unit) ?? 'skipped';
    return {
      unit,
      title: titles.get(taskIdOf(unit) ?? ''),
      state: state === 'running' ? 'open' : state,
      ms: total(sessions, 'durationMs') + total(gatesOf.get(unit) ?? [], 'durationMs'),
      usd: total(sessions, 'usd'),
      sessions: sessions.length,
    };
  });
}
