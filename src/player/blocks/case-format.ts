import { join } from 'node:path';
import * as z from 'zod';
import { isInside } from '../definition/scope.ts';

const files = z
  .record(
    z.string().refine((path) => isInside(join('/w', path), '/w'), 'must be a path inside the workspace'),
    z.string(),
  )
  .default({});
export const caseFormat = z
  .strictObject({
    description: z.string().optional(),
    input: z.record(z.string(), z.unknown()),
    output: z.unknown().optional(),
    outputContains: z.unknown().optional(),
    error: z.string().optional(),
    files,
    writes: files,
    credentials: z.record(z.string(), z.string().min(6)).default({}),
    http: z
      .array(
        z.strictObject({
          request: z.string(),
          contains: z.array(z.string()).default([]),
          status: z.int().min(200).max(599).default(200),
          headers: z.record(z.string(), z.string()).default({}),
          body: z.unknown().optional(),
          base64: z.string().optional(),
        }),
      )
      .default([]),
  })
  .refine(
    (it) => [it.output, it.outputContains, it.error].filter((part) => part !== undefined).length === 1,
    'a case needs one of "output", "outputContains" and "error".',
  );

export type WrittenCase = z.input<typeof caseFormat>;
export type Case = z.output<typeof caseFormat>;
