import { posix } from 'node:path';
import * as z from 'zod';
import { parseDuration, TICKET } from '../text/text.ts';
import { type PerUnit, UNIT_KINDS } from './per-unit.ts';

const LONGEST_TIMEOUT_MS = 7 * 86_400_000;
const SWITCH_WORDS = new Map(Object.entries({ yes: true, on: true, true: true, no: false, off: false, false: false }));

const text = z.string().trim().min(1);
const name = text.refine((value) => !value.startsWith('-'), 'must not start with "-".');

/** A key with nothing after it counts as left out, as when all its lines are commented out. */
function optional<T extends z.ZodType>(schema: T, description: string): z.ZodOptional<z.ZodNullable<T>> {
  return schema.nullish().describe(description);
}

/** YAML 1.2 reads yes, no, on and off as text; people still type them. */
function withSwitchWords<T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> {
  return z.preprocess((value) => SWITCH_WORDS.get(String(value).toLowerCase()) ?? value, schema);
}

function oneOrMore(item: z.ZodType<string>): z.ZodType<string[]> {
  return z.union([z.array(item), item]).transform((value) => [value].flat());
}

const flag = withSwitchWords(z.boolean());

const timeout = z.string().transform((value, context) => {
  const ms = parseDuration(value);
  if (ms && ms <= LONGEST_TIMEOUT_MS) return ms;
  context.addIssue('expected a time with its unit, above zero and up to 7d. Write it like 90s, 10m or 2h.');
  return z.NEVER;
});

const repositoryPath = text
  .transform((path) => posix.normalize(path))
  .refine(
    (path) => !/^(\/|~|\.\/?$|\.\.(\/|$)|\.git(\/|$))/i.test(path),
    'must name files inside the repository, by a path from its root.',
  );

const gate = z.preprocess((value, context) => {
  if (value === false || value === null)
    context.addIssue('needs a command. To run without this gate, remove the line.');
  return value;
}, text);

const gates = z.strictObject({
  build: gate.optional().describe('Runs first. If it fails, lint and test do not run.'),
  lint: gate.optional().describe('Must only check, not rewrite files.'),
  test: gate.optional().describe('Runs the whole test suite once and exits.'),
});

const budget = z.strictObject({
  usd: optional(z.number().positive(), 'Dollars.'),
  minutes: optional(z.number().positive(), 'Minutes of work. Waiting for a usage limit does not count.'),
  sessions: optional(z.int().positive(), 'Agent sessions.'),
});

function perUnit(value: z.ZodType<string>): z.ZodType<PerUnit> {
  const keys = ['default', ...UNIT_KINDS].map((kind) => [kind, value.optional()] as const);
  return z.union([value, z.strictObject(Object.fromEntries(keys))]);
}

const effort = z.preprocess(
  (value) => (typeof value === 'string' ? value.toLowerCase() : value),
  z.enum(['low', 'medium', 'high', 'xhigh', 'max']),
);

const grants = z.strictObject({
  read: optional(oneOrMore(text), 'Paths that confined commands may also read.'),
  write: optional(oneOrMore(text), 'Paths that they may also write.'),
  env: optional(
    oneOrMore(text.regex(/^[A-Za-z_]\w*$/, 'expected the name of a variable, without its value.')),
    'Variables that they get, although they look secret.',
  ),
});

const agent = z.strictObject({
  model: optional(perUnit(name), 'One model, or one for each kind of unit.'),
  effort: optional(perUnit(effort), 'How hard the model thinks: one level, or one for each kind of unit.'),
  fallbackModel: optional(
    perUnit(name),
    'The model to use while the first is busy: one, or one for each kind of unit.',
  ),
  idleTimeout: optional(timeout, 'A session that is silent for this long is ended. Default: 10m.'),
  tools: optional(oneOrMore(name), 'Tools to add to Bash, Read, Edit and Write.'),
  mcp: optional(
    withSwitchWords(z.union([z.boolean(), text])),
    'true for your own MCP servers, or the path of an MCP config file. Default: none.',
  ),
  sandbox: optional(
    withSwitchWords(z.union([z.boolean(), grants])),
    'Confines sessions, setup, gates and hooks: true, false, or what else to allow. Default: true.',
  ),
  command: optional(
    z.union([text, z.array(z.string()).min(1)]),
    'Another agent in place of claude: a shell command or a list of arguments. It gets the prompt on stdin.',
  ),
});

export const configFileSchema = z
  .strictObject({
    base: optional(name, 'The branch to start from and land on. Default: the branch checked out.'),
    setup: optional(
      z.union([z.string().trim(), z.literal(false)]),
      'Prepares a fresh checkout, and runs again when a manifest changes. false for none. Default: detected.',
    ),
    copy: optional(oneOrMore(repositoryPath), 'Ignored files that a checkout needs, as paths or globs.'),
    gates: optional(gates, 'Shell commands that must pass. Only those named run. Default: detected.'),
    gateTimeout: optional(timeout, 'A gate, check or setup that runs this long is ended and fails. Default: 30m.'),
    tests: optional(
      oneOrMore(repositoryPath).refine(
        (globs) => globs.some((glob) => !glob.startsWith('!')),
        'needs a glob that matches tests. To use the built-in ones, remove the key.',
      ),
      'Globs of the test files and their helpers, in place of the built-in ones.',
    ),
    mutants: optional(
      z.preprocess(
        (value) => (SWITCH_WORDS.get(String(value).toLowerCase()) === false ? 0 : value),
        z.int().nonnegative(),
      ),
      'The most mutants to try for one proof. 0 for none. Default: 30.',
    ),
    unmutated: optional(
      oneOrMore(repositoryPath),
      'Globs of code that no test is meant to see, which gets no mutants.',
    ),
    report: optional(
      repositoryPath,
      'A glob of the JUnit XML or TAP that the test gate writes, for a runner that cplat does not know.',
    ),
    review: optional(flag, 'A last session compares the change with the spec. Default: true.'),
    land: optional(
      z.preprocess((value) => (typeof value === 'string' ? value.toLowerCase() : value), z.enum(['merge', 'pr'])),
      'merge lands locally; pr pushes the branch and opens a pull request. Default: merge.',
    ),
    squash: optional(flag, "Lands one commit, and leaves a goal's spec, plan and review out of it. Default: false."),
    ticket: optional(
      z.preprocess(
        (value) => (typeof value === 'number' ? `${value}` : value),
        text.regex(TICKET, 'must be one word, such as ABC-123. Quote one that starts with #.'),
      ),
      "An id for every commit's message and the pull request's title. --ticket replaces it.",
    ),
    ciTimeout: optional(timeout, "How long to wait for a pull request's checks on one commit. Default: 2h."),
    budget: optional(budget, 'Caps for one run. Default: scaled to the numbers of tasks and criteria.'),
    agent: optional(agent, 'How sessions are run.'),
    notify: optional(
      withSwitchWords(z.union([z.boolean(), text])),
      'A shell command that gets the ledger entry on stdin when a run lands, waits, pauses or escalates. false for none.',
    ),
  })
  .meta({ title: 'cplat.yaml' });

export type ConfigFile = z.output<typeof configFileSchema>;
