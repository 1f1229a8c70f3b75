// What each built-in block takes, gives and may touch. Their code is loaded in the sandbox alone, by serve.ts.
import { posix } from 'node:path';
import { type JsonObject, type Problem, type Scope, variableFor, WORKSPACE } from '../definition/format.ts';
import { hasReference, REFERENCE, soleExpression, valueAt } from '../definition/references.ts';
import { isInside, NO_SCOPE, WORKSPACE_MOUNT } from '../definition/scope.ts';
import { hostOf } from '../sandbox/hosts.ts';
import { GITHUB, GITHUB_API, QUOTE_MARK } from './context.ts';

export interface BuiltIn {
  /** What an agent is told that it does. */
  description?: string;
  input: JsonObject;
  output: JsonObject;
  /** Optional inputs and outputs that its hash leaves out, so that jobs which pinned it before still run. */
  addedLater?: string[];
  /** It changes nothing outside the workspace, so running it twice is harmless. */
  repeatable: boolean;
  /** What it runs besides cplat, if that is known before its references are expanded. */
  programFor?(input: JsonObject): string | undefined;
  /** It runs code of the user's choice, which gets the toolchains and may read the workspace. */
  runsAnything?: boolean;
  /** An output without what changes on every run and means nothing. */
  steady?(output: JsonObject): JsonObject;
  /** The input that makes a second run give what the first gave. */
  pin?(output: JsonObject): JsonObject;
  /** Rewrites a step's `with` before its references are expanded. */
  quote?(input: JsonObject): JsonObject;
  /** What in a step's `with` fits the schema and still cannot work, whatever its references bring. */
  problems?(input: JsonObject): Problem[];
  scopeFor(input: JsonObject, pipeline: Scope): Scope | Problem;
}

const FULL_AGENT = /\bclaude\s+(?:-p|--print)\b|@anthropic-ai\/claude-(?:code|agent-sdk)/;
export const NO_FULL_AGENT =
  'a block must not start claude, which is a full agent. Use model-call@v1 or an agent step.';

export function startsFullAgent(argv: string[]): boolean {
  return argv.some((word) => /^(?:\S*\/)?claude(?:\.exe)?$/.test(word) || FULL_AGENT.test(word));
}

const text = { type: 'string' };
const filled = { type: 'string', minLength: 1 };
const ref = { type: 'string', pattern: '^[^-+\\s:*][^\\s:*]*$' };
const commit = { type: 'string', pattern: '^[0-9a-f]{40}$' };
const WRITES_WORKSPACE = { read: [], write: [WORKSPACE] };

function object(properties: JsonObject, required: string[]): JsonObject {
  return { type: 'object', properties, required, additionalProperties: false };
}

/** One host and at most one credential, both written out in the step, so that no data can steer a token elsewhere. */
function service(input: JsonObject, pipeline: Scope, defaults: { url?: string; credential: string }): Scope | Problem {
  const hidden = ['url', 'credential'].find((key) => hasReference(input[key]));
  if (hidden)
    return { at: [hidden], message: 'must be written out, not a reference: it decides where a credential goes.' };
  const address = String(input.url ?? defaults.url);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    return { at: ['url'], message: 'must be an http:// or https:// address without a user or password.' };
  }
  const usual = pipeline.credentials.find((name) => variableFor(name) === defaults.credential);
  // A service with a public address can be read without a token.
  const credential = input.credential ?? usual ?? (defaults.url ? undefined : defaults.credential);
  return { ...NO_SCOPE, network: [hostOf(url)], credentials: credential ? [String(credential)] : [] };
}

/**
 * What a reference brings into a template is text, and braces in it are no tags. So each moves to `quoted`, and a mark
 * takes its place. The exception is a whole template that comes from elsewhere to be filled with `values`.
 */
function quoteReferences(input: JsonObject): JsonObject {
  const template = String(input.template);
  if (soleExpression(template)) return input.values === undefined ? { ...input, quoted: true } : input;
  const quoted: string[] = [];
  const marked = template.replace(REFERENCE, (it) => `${QUOTE_MARK}${quoted.push(it) - 1}${QUOTE_MARK}`);
  return quoted.length > 0 ? { ...input, template: marked, quoted } : input;
}

function pathProblems(path: unknown, kind: 'file' | 'folder', key = 'path'): Problem[] {
  if (typeof path !== 'string' || !path) return [];
  const written = path.replace(REFERENCE, 'name');
  const fault = (message: string): Problem[] => [{ at: [key], message }];
  if (!isInside(posix.resolve(WORKSPACE_MOUNT, written), WORKSPACE_MOUNT))
    return fault(`"${path}" leaves the workspace. Write a path below it, such as out/name.`);
  return kind === 'file' && /(?:^|\/)\.{0,2}$/.test(written) ? fault(`"${path}" is a folder. Name a file.`) : [];
}

/** As test runners and package managers print how long they took. */
const TIMINGS = /(?<![\w.])\d+(?:\.\d+)? ?(?:[nµum]?s|sec(?:onds?)?)\b|\bduration_ms:? [\d.]+|\bStart at +[\d:]+/g;

export const MODEL_CALL = 'model-call';
export const RUN_COMMAND = 'run-command';

export const BUILT_INS: Record<string, BuiltIn> = {
  [RUN_COMMAND]: {
    description:
      'Runs a program in the workspace. `run` is its argv, with no shell, and `cwd` a folder below the workspace. Gives its exit code and the end of what it printed.',
    input: object(
      {
        run: { type: 'array', minItems: 1, items: { type: ['string', 'integer'] } },
        cwd: filled,
        env: { type: 'object', additionalProperties: { type: ['string', 'integer', 'boolean'] } },
        stdin: text,
      },
      ['run'],
    ),
    output: object({ exitCode: { type: 'integer' }, ok: { type: 'boolean' }, output: text }, [
      'exitCode',
      'ok',
      'output',
    ]),
    repeatable: true,
    runsAnything: true,
    programFor({ run, env }) {
      const [program] = Array.isArray(run) ? run : [];
      // A path, or a PATH of the step's own, may lead to what an earlier step makes.
      return /^[\w.+-]+$/.test(program ?? '') && !valueAt(env, ['PATH']) && !hasReference(env)
        ? `${program}`
        : undefined;
    },
    steady: (output) => ({ ...output, output: String(output.output).replace(TIMINGS, '') }),
    problems: ({ cwd, run }) => [
      ...pathProblems(cwd, 'folder', 'cwd'),
      ...(Array.isArray(run) && startsFullAgent([`${run[0]}`, run.join(' ')])
        ? [{ at: ['run'], message: NO_FULL_AGENT }]
        : []),
    ],
    scopeFor(_, { network, filesystem: { read, write } }) {
      const onlyReads = read.includes(WORKSPACE) && !write.includes(WORKSPACE);
      return { credentials: [], network, filesystem: onlyReads ? { read: [WORKSPACE], write: [] } : WRITES_WORKSPACE };
    },
  },
  'file-template': {
    description: 'Fills a Mustache `template` with `values`, and writes the text to `path` in the workspace if given.',
    input: object(
      { template: text, values: { type: 'object' }, path: filled, quoted: { type: ['array', 'boolean'] } },
      ['template'],
    ),
    output: object({ text }, ['text']),
    repeatable: true,
    quote: quoteReferences,
    problems: ({ path }) => pathProblems(path, 'file'),
    scopeFor: ({ path }) => (path === undefined ? NO_SCOPE : { ...NO_SCOPE, filesystem: WRITES_WORKSPACE }),
  },
  [MODEL_CALL]: {
    description: 'Asks a model, which has no tools, and gives its answer.',
    input: object(
      { prompt: filled, system: text, model: filled, maxTokens: { type: 'integer', minimum: 1, maximum: 128_000 } },
      ['prompt'],
    ),
    output: object({ text }, ['text']),
    repeatable: true,
    scopeFor: () => NO_SCOPE,
  },
  'gh-query': {
    description: 'Sends GET to a `path` of the GitHub REST API, follows its pages, and keeps `fields` of each item.',
    input: object(
      {
        path: filled,
        query: { type: 'object', additionalProperties: { type: ['string', 'number', 'boolean'] } },
        fields: { type: 'array', items: filled },
        limit: { type: 'integer', minimum: 1, maximum: 10_000 },
        url: text,
        credential: text,
      },
      ['path'],
    ),
    output: object({ items: { type: 'array' }, count: { type: 'integer' }, truncated: { type: 'boolean' } }, [
      'items',
      'count',
      'truncated',
    ]),
    repeatable: true,
    scopeFor: (input, pipeline) => service(input, pipeline, { url: GITHUB_API, credential: 'GITHUB_TOKEN' }),
  },
  'clone-repo': {
    description: 'Fetches one `ref` of a `repo` (owner/name) into an empty folder of the workspace.',
    input: object(
      {
        repo: { type: 'string', pattern: '^[\\w.~-]+(/[\\w.~-]+)*$' },
        ref,
        base: ref,
        path: filled,
        url: text,
        credential: text,
      },
      ['repo'],
    ),
    output: object({ commit, path: text, base: commit }, ['commit', 'path']),
    addedLater: ['base'],
    repeatable: true,
    programFor: () => 'git',
    pin: (output) => ({ ref: output.commit, ...(output.base !== undefined && { base: output.base }) }),
    problems: ({ path }) => pathProblems(path, 'folder'),
    scopeFor(input, pipeline) {
      const scope = service(input, pipeline, { url: GITHUB, credential: 'GITHUB_TOKEN' });
      return 'message' in scope ? scope : { ...scope, filesystem: WRITES_WORKSPACE };
    },
  },
  'warp-add': {
    description: 'Files an item in Warp.',
    input: object(
      {
        url: text,
        credential: text,
        title: filled,
        description: text,
        repo: text,
        tags: { type: 'array', items: text },
        type: text,
        priority: { type: ['string', 'integer'] },
      },
      ['url', 'title'],
    ),
    output: object({ item: { type: 'object' } }, ['item']),
    repeatable: false,
    scopeFor: (input, pipeline) => service(input, pipeline, { credential: 'WARP_TOKEN' }),
  },
};
