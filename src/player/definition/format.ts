import * as z from 'zod';
import { parseDuration } from '../../host/text/text.ts';
import { parseHost } from '../sandbox/hosts.ts';

export const PRIVACY_CLASSES = ['public', 'internal', 'confidential'] as const;

export const WORKSPACE = 'workspace';
export const MB = 2 ** 20;
const MOST_STEPS = 500;
const MOST_TURNS = 200;
const DAY_MS = 86_400_000;
/** A credential arrives as an environment variable, so it must not stand in for one that steers a program. */
const RESERVED_VARIABLE = /^(?:PATH|HOME|LANG|TMPDIR|NODE_OPTIONS|(?:LD|DYLD|CPLAT)_.*|.*_PROXY)$/;

export function variableFor(credential: string): string {
  return credential.toUpperCase().replaceAll('-', '_');
}

/** YAML reads a key with nothing after it as null. */
function orEmpty<T extends z.ZodType>(schema: T, empty: object): z.ZodType<z.output<T>> {
  return z.preprocess((value) => value ?? empty, schema);
}

function amount(parse: (text: string) => number | undefined, most: number, hint: string): z.ZodType<number> {
  return z.string().transform((text, context) => {
    const value = parse(text);
    if (value && value <= most) return value;
    context.addIssue({ code: 'custom', message: hint });
    return z.NEVER;
  });
}

function parseSize(text: string): number | undefined {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?) ?([kmg])i?b$/i.exec(text.trim()) ?? [];
  return count ? Math.round(Number(count) * 1024 ** ('kmg'.indexOf(unit.toLowerCase()) + 1)) : undefined;
}

function oneOf<const T extends readonly [string, ...string[]]>(words: T): z.ZodType<T[number]> {
  return z.preprocess((word) => (typeof word === 'string' ? word.toLowerCase() : word), z.enum(words));
}

const name = z.string().regex(/^[a-z][\w-]{0,63}$/i, 'must start with a letter and hold letters, digits, - and _');
const version = z.preprocess(
  (value) => (/^v?\d+$/i.test(`${value}`) ? Number(`${value}`.replace(/v/i, '')) : value),
  z.int().min(1),
);
const period = amount(parseDuration, 7 * DAY_MS, 'must be a time such as 30s, 5m or 2h, and at most 7d');
const retention = amount(parseDuration, 36_500 * DAY_MS, 'must be a time such as 12h or 30d');
export const privacy = oneOf(PRIVACY_CLASSES);
export const credentialName = name.refine((it) => !RESERVED_VARIABLE.test(variableFor(it)), 'is a reserved name');
export const hosts = orEmpty(
  z.array(z.string().refine(parseHost, 'must be a host or host:port, without a scheme, a path or a wildcard')),
  [],
);
const places = orEmpty(
  z.array(z.string().regex(/^(?:workspace$|\/)/, `must be "${WORKSPACE}" or an absolute path`)),
  [],
);

export const scopeShape = {
  credentials: orEmpty(z.array(credentialName), []),
  network: hosts,
  filesystem: orEmpty(z.strictObject({ read: places, write: places }), {}),
};

export const limitsFormat = orEmpty(
  z.strictObject({
    timeout: period.optional(),
    memory: amount(parseSize, 2 ** 40, 'must be a size such as 256MB or 2GB').optional(),
    output: amount(parseSize, 64 * MB, 'must be a size such as 512KB or 8MB, and at most 64MB').optional(),
  }),
  {},
);

/** Its keywords are checked in json-schema.ts. */
const jsonSchema = z.record(z.string(), z.unknown());
const description = z.string().nullish();

/** The key must be written, so that a reviewer sees it, but may be left empty. */
function declared<T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> {
  return z.preprocess((value) => (value === null ? {} : value), schema);
}

const blockName = z
  .string()
  .regex(/^[a-zA-Z][\w-]*@v[1-9]\d*$/, 'must be a block and its version, as in file-template@v1');
const blockInput = orEmpty(z.record(z.string(), z.unknown()), {});
/** Checked in conditions.ts, which can say more than a type. */
const condition = z.unknown().optional();

/** Built only for a definition that has one. */
const agentFormat = z.lazy(() =>
  z.strictObject({
    prompt: z.string().min(1),
    system: z.string().optional(),
    model: z.string().min(1).optional(),
    tools: z
      .array(z.union([blockName, z.strictObject({ block: blockName, name: name.optional(), with: blockInput })]))
      .min(1),
    maxTurns: z.int().min(1).max(MOST_TURNS).default(10),
    maxTokens: z.int().min(1).default(500_000),
  }),
);

const stepFormat = z.strictObject({
  id: name,
  description,
  if: condition,
  unless: condition,
  block: blockName.optional(),
  with: blockInput,
  assert: condition,
  message: z.string().optional(),
  approval: z.string().min(1).optional(),
  agent: agentFormat.optional(),
});

export const definitionFormat = z.strictObject({
  id: name,
  version,
  description,
  inputs: declared(
    z.record(name, z.strictObject({ schema: jsonSchema, default: z.unknown().optional(), description })),
  ),
  outputs: declared(z.record(name, z.strictObject({ schema: jsonSchema, retention, from: z.string(), description }))),
  scope: z.strictObject({ ...scopeShape, privacy }),
  contract: z.strictObject({
    timeout: period,
    heartbeat: period.default(15_000),
    cancellation: oneOf(['graceful', 'immediate']).default('graceful'),
    grace: period.default(10_000),
    retries: z.int().min(0).max(10).default(0),
  }),
  steps: z.array(stepFormat).min(1).max(MOST_STEPS),
});

export const manifestFormat = z.strictObject({
  id: name,
  version,
  description,
  run: z.array(z.string()).min(1),
  image: z
    .string()
    .regex(/^.+@sha256:[0-9a-f]{64}$/i, 'must be a path and a digest, as in image.tar@sha256:<64 hex digits>')
    .optional(),
  input: jsonSchema,
  output: jsonSchema,
  scope: declared(z.strictObject(scopeShape)),
  limits: limitsFormat,
  repeatable: z.boolean().default(false),
});

export type Definition = z.output<typeof definitionFormat>;
export type WrittenStep = z.output<typeof stepFormat>;
export type Scope = z.output<typeof manifestFormat>['scope'];
export type Privacy = (typeof PRIVACY_CLASSES)[number];
export type Limits = { timeout: number; memory: number; output: number };
export type JsonObject = Record<string, unknown>;

/** Something wrong in a YAML file, and the keys that lead to it. */
export interface Problem {
  at: PropertyKey[];
  message: string;
}
