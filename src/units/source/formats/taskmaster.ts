import * as z from 'zod';
import { oneLine, shellQuote, slugify } from '../../../host/text/text.ts';
import type { JsonFile } from '../json.ts';
import { type List, unreadable } from '../list.ts';
import { readJsonTasks } from './json-task.ts';

const holder = z.object({ tasks: z.array(z.unknown()) });

export function readTaskmaster(file: JsonFile, wanted: string | undefined): List | undefined {
  const untagged = holder.safeParse(file.value).data?.tasks;
  const tags = Object.entries(file.value ?? {}).flatMap(([name, content]) => {
    const { data } = holder.safeParse(content);
    return data ? [{ name, count: data.tasks.length }] : [];
  });
  if (!untagged && tags.length === 0) return undefined;
  const filled = tags.filter(({ count }) => count > 0).map(({ name }) => name);
  const tag = untagged?.length ? undefined : chooseTag(file.path, filled, wanted);
  const hasTasks = tag !== undefined || untagged !== undefined;
  const entries = hasTasks ? readJsonTasks(file, tag === undefined ? ['tasks'] : [tag, 'tasks'], 'status') : [];
  const others = filled.filter((name) => name !== tag);
  const leftOut =
    others.length > 0 ? [`the tasks tagged ${oneLine(others.join(', '))}`, howToShip(file.path, others)] : [];
  return { format: 'taskmaster', title: tag && `Task Master, tag ${tag}`, entries, leftOut };
}

/** The choice never depends on statuses: ticking the last task must not switch to another tag. */
function chooseTag(path: string, filled: string[], wanted: string | undefined): string | undefined {
  if (wanted !== undefined && filled.includes(wanted)) return wanted;
  if (wanted !== undefined && filled.length > 0) {
    const problem = `Task Master's current tag, ${oneLine(wanted)}, has no tasks. These have: ${oneLine(filled.join(', '))}.`;
    throw unreadable(path, undefined, `${problem}\nSwitch to one: task-master use-tag ${shellQuote(filled[0] ?? '')}`);
  }
  if (filled.includes('master')) return 'master';
  if (filled.length < 2) return filled[0];
  const problem = `the tags ${oneLine(filled.join(', '))} all have tasks, and master has none.`;
  throw unreadable(path, undefined, `${problem}\n${howToShip(path, filled)}`);
}

function howToShip(path: string, [tag]: string[]): string {
  // Never over the file that is read, which the shell would empty first.
  const copy = shellQuote(`tasks-${slugify(tag ?? '') || 'tag'}.json`);
  return `To ship a tag, copy it out: jq ${shellQuote(`.[${JSON.stringify(tag)}]`)} ${shellQuote(path)} > ${copy}`;
}
