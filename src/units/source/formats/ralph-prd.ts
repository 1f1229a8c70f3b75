import * as z from 'zod';
import type { JsonFile } from '../json.ts';
import type { List } from '../list.ts';
import { readJsonTasks } from './json-task.ts';

const text = z.string().optional().catch(undefined);
const prd = z.object({ project: text, description: text });

export function readRalphPrd(file: JsonFile): List | undefined {
  if (!Object.hasOwn(file.value ?? {}, 'userStories')) return undefined;
  const { project, description } = file.read([], prd);
  return {
    format: 'ralph-prd',
    title: description ?? project,
    entries: readJsonTasks(file, ['userStories'], 'passes'),
  };
}
