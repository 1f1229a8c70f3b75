import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { describeIssues, plainWords } from '../host/config/schema-issues.ts';
import { Refusal } from '../host/errors.ts';
import { ifPresent } from '../host/files/files.ts';
import { findGitDirs } from '../host/git/dirs.ts';

const MOST_PROBLEMS = 5;

const text = z.string().refine((value) => value.trim() !== '', 'must not be empty.');
const word = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character.');
const command = z
  .array(word, {
    error: ({ input }) =>
      typeof input === 'string' ? 'expected a list of words, such as ["npm", "test"], found text.' : undefined,
  })
  .refine(([program]) => program?.trim(), 'must start with a program, such as ["npm", "test"].');

const paths = z.array(word.refine(isAbsolute, 'must be an absolute path.'));
const grants = z.strictObject({ read: paths, write: paths, env: z.array(text) }).partial();

const specSchema = z.strictObject({
  taskName: text,
  agentPrompt: text,
  repoRoot: z.string().superRefine((path, context) => {
    if (path.includes('\0') || !ifPresent(() => statSync(path).isDirectory()))
      context.addIssue(`there is no folder "${path}".`);
    else if (!findGitDirs(path)) context.addIssue(`${path} is not in a git repository.`);
  }),
  buildCmd: command,
  testCmd: command,
  lintCmd: command.optional(),
  sandbox: z.union([z.boolean(), grants]).optional(),
  runAgent: z.custom((value) => typeof value === 'function', 'expected a function, async (cwd, prompt) => string.'),
});

/** Types do not bind a JavaScript caller, and a misspelt `lintCmd` would be a gate that never runs. */
export function requireValidSpec(spec: unknown): void {
  const { error } = specSchema.safeParse(spec, { error: plainWords });
  if (!error) return;
  const problems = describeIssues(error.issues, specSchema, MOST_PROBLEMS).map(({ message }) => message);
  throw new Refusal(`Invalid PipelineSpec: ${problems.join('\n')}`);
}
