import * as z from 'zod';
import { type JsonFile, jsonId } from '../json.ts';
import type { Entry } from '../list.ts';

const DONE = new Set(['done', 'completed', 'complete']);
const NOT_RUN = new Set(['cancelled', 'canceled', 'deferred']);

const status = z.string().trim().toLowerCase().nullish();
const passes = z.boolean().nullish();
const named = { id: jsonId, title: z.string() };

/** Each tool's own key must be right. The other's is only a fallback. */
const TASKS = {
  status: z.array(z.object({ ...named, status, passes: passes.catch(undefined) })),
  passes: z.array(z.object({ ...named, passes, status: status.catch(undefined) })),
};

/** Task Master keeps a task's state in `status` and Ralph in `passes`, and their offshoots mix the two. */
export function readJsonTasks(file: JsonFile, route: string[], ownKey: keyof typeof TASKS): Entry[] {
  const otherKey = ownKey === 'status' ? 'passes' : 'status';
  return file.read(route, TASKS[ownKey]).map((task, index) => {
    const key = task[ownKey] === undefined && task[otherKey] !== undefined ? otherKey : ownKey;
    const done = key === 'passes' ? task.passes === true : DONE.has(task.status ?? '');
    return {
      id: String(task.id),
      title: task.title,
      done,
      withdrawn: !done && NOT_RUN.has(task.status ?? ''),
      ticks: () => [file.set([...route, index], key, key === 'passes' || 'done')],
    };
  });
}
