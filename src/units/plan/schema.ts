import * as z from 'zod';

export interface Task {
  id: string;
  title: string;
  dependsOn: string[];
  covers: string[];
  files: string[];
  /** Older tests whose expectations the task changes, as paths or globs. */
  revises: string[];
  /** Undefined for `none`, and when the task does not say. */
  check: string | undefined;
  saysNone: boolean;
  done: boolean;
  blocked: string | undefined;
  unchanged: string | undefined;
  notes: string | undefined;
}

export interface Plan {
  tasks: Task[];
  /** Items of an imported list that no task needs to cover. */
  elsewhere: string[];
  /** What the change must do, where the spec names no criteria of its own. */
  criteria: { id: string; text: string }[];
  /** Files that every session should have seen. */
  read: string[];
}

const MAX_ID = 200;
const KEYS = ['id', 'title', 'depends_on', 'covers', 'files', 'revises', 'check', 'done', 'blocked', 'unchanged'];
const NOTHING = /^(?:false|no|none|)$/i;

const text = z.string().trim();
const id = text
  .min(1)
  .max(MAX_ID)
  .regex(/^[^\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]*$/u, 'must be one line, without control characters.');

/** `[a, b]`, or `a, b` without the brackets. */
function listOf(entry: z.ZodType<string>): z.ZodType<string[]> {
  const fromText = text.transform((line) => (/^none$/i.test(line) ? [] : line.split(',').map((part) => part.trim())));
  return z
    .union([z.array(entry.nullable()), fromText])
    .nullish()
    .transform((entries) => [...new Set(entries)].filter((value): value is string => Boolean(value)));
}

const reason = text.nullish().transform((why) => (NOTHING.test(why ?? '') ? undefined : (why ?? undefined)));
const flag = z.union([z.boolean(), z.stringbool({ error: 'expected true or false.' })]);
const texts = listOf(text);

const task = z
  .looseObject({
    id,
    title: text.min(1),
    depends_on: texts,
    dependsOn: texts,
    'depends-on': texts,
    covers: texts,
    files: texts,
    revises: texts,
    check: text.nullish(),
    done: flag.nullish(),
    blocked: reason,
    unchanged: reason,
    notes: z.union([text, z.array(text).transform((lines) => lines.join('\n')), z.looseObject({})]).nullish(),
  })
  .superRefine((fields, context) => {
    // Other keys are the author's own, but `Done: true` passed over in silence would change what runs.
    for (const key of Object.keys(fields)) {
      const meant = key.toLowerCase().replace(/^depends[ -]?on$/, 'depends_on');
      if (key === meant || key === 'dependsOn' || key === 'depends-on' || !KEYS.includes(meant)) continue;
      context.addIssue({ code: 'custom', path: [key], message: `write this key as "${meant}".` });
    }
  })
  .transform((fields): Task => {
    // With or without a remark: `none (docs only)`.
    const saysNone = /^none(?:$|\s+(?:\(|[–—-]\s))/i.test(fields.check ?? '');
    return {
      id: fields.id,
      title: fields.title,
      dependsOn: [...new Set([...fields.depends_on, ...fields.dependsOn, ...fields['depends-on']])],
      covers: fields.covers,
      files: fields.files,
      revises: fields.revises,
      check: (!saysNone && fields.check) || undefined,
      saysNone,
      done: fields.done === true,
      blocked: fields.blocked,
      unchanged: fields.unchanged,
      notes:
        (typeof fields.notes === 'object' ? fields.notes && JSON.stringify(fields.notes) : fields.notes) || undefined,
    };
  });

/** An id, or `{ id, why }`. */
const excused = z.union([text, z.looseObject({ id: text }).transform((entry) => entry.id)]);

const criteria = z
  .array(z.object({ id, text: text.min(1) }))
  .nullish()
  .transform((list) => list ?? [])
  .refine(
    (list) => new Set(list.map((each) => each.id.toLowerCase())).size === list.length,
    'give each criterion an id of its own.',
  );

export const planSchema: z.ZodType<Plan> = z.object({
  tasks: z.array(task),
  elsewhere: listOf(excused),
  criteria,
  read: texts,
});
