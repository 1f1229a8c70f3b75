import * as z from 'zod';
import { oneLine, shellQuote } from '../../../host/text.js';
import { type JsonFile, jsonId } from '../json.js';
import { type List, unreadable } from '../list.js';

const DONE = new Set(['done', 'completed']);
const NOT_RUN = new Set(['cancelled', 'canceled', 'deferred']);

const holder = z.object({ tasks: z.array(z.unknown()) });
const tasks = z.array(z.object({ id: jsonId, title: z.string(), status: z.string().trim().toLowerCase().nullish() }));

export function readTaskmaster(file: JsonFile): List | undefined {
  const tag = holder.safeParse(file.value).success ? [] : chooseTag(file);
  if (!tag) return undefined;
  const route = [...tag, 'tasks'];
  const entries = file.read(route, tasks).flatMap(({ id, title, status }, index) => {
    if (NOT_RUN.has(status ?? '')) return [];
    const done = DONE.has(status ?? '');
    return { id: String(id), title, done, ticks: () => [file.set([...route, index], 'status', 'done')] };
  });
  return { format: 'taskmaster', title: tag[0] && `Task Master, tag ${tag[0]}`, entries };
}

/** The choice never depends on statuses: ticking the last task must not switch to another tag. */
function chooseTag({ path, value }: JsonFile): [string] | undefined {
  const tags = Object.entries(value ?? {}).flatMap(([name, content]) => {
    const { data } = holder.safeParse(content);
    return data ? [{ name, count: data.tasks.length }] : [];
  });
  const filled = tags.filter(({ count }) => count > 0).map(({ name }) => name);
  if (filled.includes('master')) return ['master'];
  const name = filled[0] ?? tags[0]?.name;
  if (name === undefined || filled.length < 2) return name === undefined ? undefined : [name];
  const copy = `jq ${shellQuote(`.[${JSON.stringify(name)}]`)} ${shellQuote(path)} > tasks.json`;
  const problem = `the tags ${oneLine(filled.join(', '))} all have tasks, and master has none`;
  throw unreadable(path, undefined, `${problem}. Copy one to a file of its own and ship that: ${copy}`);
}
