import { parseYaml } from '../../host/config/yaml-file.ts';
import { Refusal } from '../../host/errors.ts';
import { printable } from '../../host/text/text.ts';
import { type Item, idKey } from '../source/list.ts';
import { frontMatterOf } from './front-matter.ts';
import { inOrder } from './order.ts';
import { parseInPieces } from './recall.ts';
import { type Plan, planSchema } from './schema.ts';

export { appendTask, tickTask } from './edit.ts';
export type { Plan, Task } from './schema.ts';

/** `problem` names the file, the line and the fix, for operators and models alike. */
export type PlanReading = { ok: true; plan: Plan } | { ok: false; problem: string };

const MAX_TASKS = 2000;
const MAX_CHARACTERS = 2 * 1024 * 1024;

/** A valid plan has its tasks in dependency order. Readings share their tasks, so do not change them. */
export function readPlan(path: string, text: string): PlanReading {
  try {
    return { ok: true, plan: validPlan(path, text) };
  } catch (error) {
    if (error instanceof Refusal) return { ok: false, problem: printable(error.message) };
    throw error;
  }
}

function validPlan(path: string, text: string): Plan {
  const { yaml, firstLine } = frontMatterOf(path, text);
  const tooLarge = (limit: string): Refusal =>
    new Refusal(`${path}:${firstLine}: the plan is over the limit of ${limit}. Group its tasks, or split the spec.`);
  const checkCount = (count: number): void => {
    if (count > MAX_TASKS) throw tooLarge(`${MAX_TASKS.toLocaleString('en')} tasks`);
  };
  if (yaml.length > MAX_CHARACTERS) throw tooLarge('2 MB');
  const whole = (): ReturnType<typeof parseYaml<typeof planSchema>> => parseYaml(yaml, planSchema, { path, firstLine });
  const plan = parseInPieces(yaml, checkCount) ?? whole().value;
  checkCount(plan.tasks.length);
  const tasks = inOrder(plan.tasks);
  if (!Array.isArray(tasks)) throw new Refusal(`${path}:${whole().lineOf(tasks.at)}: ${tasks.message}`);
  return { ...plan, tasks };
}

/** What must be covered: the spec's own criteria or items, or where it has none, the criteria that the plan states. */
export function requirementsOf({ items }: { items: Item[] }, plan: Plan | undefined): Item[] {
  return items.length > 0 || !plan ? items : plan.criteria.map(({ id, text }) => ({ id, title: text, done: false }));
}

/** The open items that no task covers and `elsewhere` does not list. */
export function uncovered(plan: Plan, items: Item[]): Item[] {
  const covered = new Set([...plan.tasks.flatMap(({ covers }) => covers), ...plan.elsewhere].map(idKey));
  return items.filter(({ id, done }) => !done && !covered.has(idKey(id)));
}
