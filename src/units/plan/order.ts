import { didYouMean } from '../../host/text/suggest.ts';
import { oneLine } from '../../host/text/text.ts';
import type { Task } from './schema.ts';

/** What is wrong, and where in the front matter. */
interface Fault {
  at: PropertyKey[];
  message: string;
}

const quoted = (text: string): string => `"${oneLine(text, 80)}"`;

/** The tasks in dependency order, ties by position; or the first reason why they cannot run. */
export function inOrder(tasks: Task[]): Task[] | Fault {
  const fault = firstFault(tasks);
  if (fault) return fault;
  const waitingFor = tasks.map(({ dependsOn }) => dependsOn.length);
  const dependents = new Map(tasks.map(({ id }) => [id, [] as number[]]));
  tasks.forEach(({ dependsOn }, index) => {
    for (const id of dependsOn) dependents.get(id)?.push(index);
  });
  const ordered: Task[] = [];
  while (ordered.length < tasks.length) {
    const index = waitingFor.indexOf(0);
    const task = tasks[index];
    if (!task) return cycleAmong(tasks, new Set(ordered));
    ordered.push(task);
    for (const released of [index, ...(dependents.get(task.id) ?? [])])
      waitingFor[released] = (waitingFor[released] ?? 0) - 1;
  }
  return ordered;
}

function firstFault(tasks: Task[]): Fault | undefined {
  if (tasks.length === 0) return { at: ['tasks'], message: 'the plan has no tasks. Add one, with an id and a title.' };
  const ids = new Set(tasks.map(({ id }) => id));
  const seen = new Set<string>();
  const owners = new Map<string | undefined, string>();
  for (const [index, { id, check, dependsOn }] of tasks.entries()) {
    const fault = (key: string, message: string): Fault => ({ at: ['tasks', index, key], message });
    if (seen.has(id)) return fault('id', `duplicate task id ${quoted(id)}. Give each task an id of its own.`);
    seen.add(id);
    const owner = owners.get(check);
    if (owner !== undefined) {
      const fix = 'Give each task a command that runs only its own tests, or merge the two.';
      return fault('check', `tasks ${quoted(owner)} and ${quoted(id)} have the same check. ${fix}`);
    }
    if (check) owners.set(check, id);
    const unknown = dependsOn.find((other) => !ids.has(other));
    if (unknown !== undefined) {
      const fix =
        didYouMean(
          unknown,
          [...ids].filter((other) => other !== id),
        ) || ' Add that task, or remove the dependency.';
      return fault('depends_on', `task ${quoted(id)} depends on unknown task ${quoted(unknown)}.${fix}`);
    }
  }
  return undefined;
}

/** Every task that is left waits for another that is left, so following them must come round. */
function cycleAmong(tasks: Task[], ordered: Set<Task>): Fault {
  const left = new Map(tasks.filter((task) => !ordered.has(task)).map((task) => [task.id, task]));
  const trail: string[] = [];
  let [id = ''] = left.keys();
  while (!trail.includes(id)) {
    trail.push(id);
    id = left.get(id)?.dependsOn.find((other) => left.has(other)) ?? id;
  }
  const cycle = oneLine([...trail.slice(trail.indexOf(id)), id].join(' → '), 400);
  const at = ['tasks', tasks.findIndex((task) => task.id === id), 'depends_on'];
  return { at, message: `dependency cycle: ${cycle}. Remove one of these dependencies.` };
}
