import { join, posix } from 'node:path';
import * as z from 'zod';
import { parseJson, readText } from '../../host/files/files.ts';
import { filesBelow, statOf } from './folders.ts';
import type { Part } from './source.ts';

const CHANGE = /(?:^|\/)openspec\/(?:.+\/)?(?:tasks|proposal)\.md$/i;
const taskmasterState = z.object({ currentTag: z.string().min(1) });
const filledTag = z.object({ tasks: z.array(z.unknown()).min(1) });

/** Task Master's choice of a tag, unless it is the one that is read anyway. */
export function currentTag(file: string, text: string): string | undefined {
  if (!file.endsWith('.json')) return undefined;
  const tag = ['..', '.']
    .map((up) => readText(join(file, '..', up, 'state.json')))
    .map((state) => taskmasterState.safeParse(parseJson(state)).data?.currentTag)
    .find(Boolean);
  const filled = Object.entries(parseJson(text) ?? {}).filter(([, content]) => z.validate(filledTag, content));
  const isDefault = tag === 'master' && (filled.length < 2 || filled.some(([name]) => name === tag));
  return isDefault || filled.every(([name]) => name === tag) ? undefined : tag;
}

/** An OpenSpec change may keep a tasks.md for each layer, beside its own or in place of it. */
export function listsBelow(root: string, path: string): Part[] {
  const { dir, name } = posix.parse(path);
  if (!CHANGE.test(path) || (name === 'proposal' && statOf(join(root, dir, 'tasks.md')))) return [];
  return filesBelow(root, dir, 3)
    .map((file) => ({ path: file, folder: posix.relative(dir, posix.dirname(file)) }))
    .filter(({ path, folder }) => /\/tasks\.md$/i.test(path) && !/^(?:$|(?:changes|archive)(?:\/|$))/.test(folder));
}
