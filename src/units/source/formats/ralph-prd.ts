import * as z from 'zod';
import { type JsonFile, jsonId } from '../json.js';
import type { List } from '../list.js';

const text = z.string().optional().catch(undefined);
const prd = z.object({
  project: text,
  description: text,
  userStories: z.array(z.object({ id: jsonId, title: z.string(), passes: z.boolean().nullish() })),
});

export function readRalphPrd(file: JsonFile): List | undefined {
  if (!Object.hasOwn(file.value ?? {}, 'userStories')) return undefined;
  const { project, description, userStories } = file.read([], prd);
  const entries = userStories.map(({ id, title, passes }, index) => ({
    id: String(id),
    title,
    done: passes === true,
    ticks: () => [file.set(['userStories', index], 'passes', true)],
  }));
  return { format: 'ralph-prd', title: description ?? project, entries };
}
