import * as z from 'zod';
import { parseJson } from '../../../host/files/files.ts';
import { JsonFile, jsonId } from '../json.ts';
import { checkLimit } from '../limits.ts';
import type { Entry, List } from '../list.ts';

const issue = z.object({ id: jsonId, title: z.string(), status: z.string().trim().toLowerCase().nullish() });
/** Deleted issues, and the records that beads keeps beside its issues. */
const noTask = z.union([
  z.object({ status: z.enum(['tombstone', 'pinned']) }),
  z.object({ _type: z.string().refine((type) => type !== 'issue') }),
  z.object({ ephemeral: z.literal(true) }),
  z.object({ is_template: z.literal(true) }),
]);
const firstLine = issue.extend({ tasks: z.undefined().optional(), userStories: z.undefined().optional() });

/** beads' `issues.jsonl`: one issue to a line. */
export function readBeads(path: string, text: string): List | undefined {
  if (!/\.jsonl$/i.test(path) && !z.validate(firstLine, parseJson(/^\s*(\{.*)/.exec(text)?.[1]))) return undefined;
  const entries: Entry[] = [];
  let line = 0;
  for (const { 1: record = '', index: offset } of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    checkLimit(path, 'lines', ++line);
    if (!record.trim()) continue;
    const file = new JsonFile(path, record, { line, offset });
    if (z.validate(noTask, file.value)) continue;
    const { id, title, status } = file.read([], issue);
    const ticks = (): ReturnType<Entry['ticks']> => [file.set([], 'status', 'closed')];
    entries.push({ id: String(id), title, done: status === 'closed', withdrawn: status === 'deferred', ticks });
  }
  return { format: 'beads', title: undefined, entries };
}
