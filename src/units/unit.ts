import type { UnitKind } from '../host/config/per-unit.ts';
import type { Plan } from './plan/plan.ts';

const TASK_PREFIX = 'task:';

export function taskUnit(taskId: string): string {
  return TASK_PREFIX + taskId;
}

export function taskIdOf(unit: string): string | undefined {
  return unit.startsWith(TASK_PREFIX) ? unit.slice(TASK_PREFIX.length) : undefined;
}

export function kindOf(unit: string): UnitKind {
  return unit.startsWith(TASK_PREFIX) ? 'task' : (unit as UnitKind);
}

export function unitsOf(plan: Plan | undefined): string[] {
  return ['plan', 'red-tests', ...(plan?.tasks ?? []).map(({ id }) => taskUnit(id)), 'verification', 'land'];
}

export function planPath(specDir: string): string {
  return `${specDir}/plan.md`;
}

export function reviewPath(specDir: string): string {
  return `${specDir}/verification.md`;
}
