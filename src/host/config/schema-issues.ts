import * as z from 'zod';
import { closest, didYouMean } from '../text/suggest.ts';
import { oneLine } from '../text/text.ts';

type Issue = z.core.$ZodIssue;
type JsonSchema = z.core.JSONSchema.JSONSchema;

interface Problem {
  path: PropertyKey[];
  message: string;
}

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: '"key: value" pairs',
  record: '"key: value" pairs',
};
const MISSING = 'is missing. Add it.';
const ANY_ITEM = '*';

function found(input: unknown): string {
  if (input === null) return 'an empty value';
  if (typeof input === 'object') return `${TYPE_WORDS[Array.isArray(input) ? 'array' : 'object']}`;
  return typeof input === 'string' ? `"${oneLine(input, 60)}"` : String(input);
}

function expectation(issue: Issue | z.core.$ZodRawIssue): string[] {
  if (issue.code === 'invalid_type') return issue.expected === 'null' ? [] : [TYPE_WORDS[issue.expected] ?? 'a value'];
  if (issue.code === 'invalid_value') return issue.values.map(String);
  if (issue.code !== 'invalid_union') return [];
  if ('options' in issue && Array.isArray(issue.options)) return issue.options.map(String);
  return issue.errors.flat().flatMap(expectation);
}

function bound(origin: string, words: string, limit: number | bigint): string {
  const unit = { string: ' characters', array: limit === 1 ? ' item' : ' items' }[origin];
  return unit ? `must have ${words} ${limit}${unit}.` : `must be ${words} ${limit}.`;
}

/** A zod error map. A message that the schema states itself takes precedence. */
export function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
    case 'invalid_value':
    case 'invalid_union': {
      const key = issue.code === 'invalid_union' ? issue.discriminator : undefined;
      const input = typeof key === 'string' ? (issue.input as Record<string, unknown>)[key] : issue.input;
      if (input === undefined) return MISSING;
      const expected = [...new Set(expectation(issue))];
      if (expected.length === 0) return undefined;
      const choice = issue.code === 'invalid_value' || key !== undefined;
      const hint = choice && typeof input === 'string' ? didYouMean(input, expected) : '';
      const colon = expected.join() === 'text' && typeof input === 'object' && input && !Array.isArray(input);
      const fix = colon ? ' If it is text that holds ": " or braces, put it in quotes.' : hint;
      return `expected ${expected.join(' or ')}, found ${found(input)}.${fix}`;
    }
    case 'too_small':
      if (issue.minimum === 1 && ['string', 'array'].includes(issue.origin)) return 'must not be empty.';
      return bound(issue.origin, issue.inclusive === false ? 'more than' : 'at least', issue.minimum);
    case 'too_big':
      return bound(issue.origin, issue.inclusive === false ? 'less than' : 'at most', issue.maximum);
    case 'invalid_format':
      return `${found(issue.input)} ${issue.pattern ? `must match ${issue.pattern}` : `is not a valid ${issue.format}`}.`;
    case 'invalid_key':
      return issue.issues[0]?.message;
    default:
      return undefined;
  }
}

function isOtherShape(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === 'invalid_union') return issue.errors.every((branch) => branch.some(isOtherShape));
  return issue.code === 'invalid_type' || issue.code === 'invalid_value';
}

/** Replaces each failed union with the issues of the branch that has the shape the user wrote. */
export function nearestIssues(issues: Issue[], prefix: PropertyKey[] = []): Issue[] {
  return issues.flatMap((issue) => {
    const path = [...prefix, ...issue.path];
    const branches = issue.code === 'invalid_union' ? issue.errors.filter((branch) => !branch.some(isOtherShape)) : [];
    const [nearest] = branches.sort((a, b) => a.length - b.length);
    return nearest ? nearestIssues(nearest, path) : [{ ...issue, path }];
  });
}

export function wantsText(issue: Issue): boolean {
  return expectation(issue).includes('text');
}

/** The path of every key that the schema names. */
function keyPaths(node: JsonSchema | boolean | undefined, prefix: string[] = []): string[][] {
  if (typeof node !== 'object') return [];
  return [
    ...Object.entries(node.properties ?? {}).flatMap(([key, child]) => [
      [...prefix, key],
      ...keyPaths(child, [...prefix, key]),
    ]),
    ...[node.items, node.additionalProperties].flat().flatMap((child) => keyPaths(child, [...prefix, ANY_ITEM])),
    ...[node.anyOf, node.oneOf, node.allOf].flat().flatMap((child) => keyPaths(child, prefix)),
  ];
}

function nameOf(path: PropertyKey[]): string {
  const steps = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${oneLine(String(key), 60)}`));
  return steps.join('').replace(/^\./, '');
}

function adviceOn(key: string, parent: PropertyKey[], known: string[][]): string {
  const isSibling = (path: string[]): boolean =>
    path.length === parent.length + 1 && parent.every((step, at) => path[at] === step || path[at] === ANY_ITEM);
  const last = (path: string[]): string => path.at(-1) ?? '';
  const siblings = [...new Set(known.filter(isSibling).map(last))];
  const elsewhere = known.filter((path) => !isSibling(path)).sort((a, b) => a.length - b.length);
  const exact = elsewhere.find((path) => [last(path), path.join('.')].includes(key));
  const meant = closest(key, [...siblings, ...elsewhere.map(last)]);
  const home = exact ?? (siblings.includes(meant ?? '') ? undefined : elsewhere.find((path) => last(path) === meant));
  const sibling = didYouMean(key, siblings);
  if (!home) return sibling || (siblings.length > 0 ? ` The keys here are ${siblings.join(', ')}.` : ' Remove it.');
  const owner = home.slice(0, -1).filter((step) => step !== ANY_ITEM);
  const place = owner.length > 0 ? `indented under "${owner.join('.')}:"` : 'at the top level, not indented';
  return sibling ? `${sibling} Or "${last(home)}", ${place}?` : ` Did you mean "${last(home)}", ${place}?`;
}

/** The first few issues as sentences. Unknown keys lead, since a misspelt key also shows up as a missing one. */
export function describeIssues(issues: Issue[], schema: z.ZodType, limit: number): Problem[] {
  const unknown = issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' ? issue.keys.slice(0, limit).map((key) => ({ key, parent: issue.path })) : [],
  );
  const known = unknown.length > 0 ? keyPaths(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })) : [];
  const keys = unknown.slice(0, limit).map(({ key, parent }) => ({
    path: [...parent, key],
    message: `unknown key "${oneLine(key, 60)}"${parent.length > 0 ? ` in ${nameOf(parent)}` : ''}.${adviceOn(key, parent, known)}`,
  }));
  const values = issues
    .filter((issue) => issue.code !== 'unrecognized_keys')
    .slice(0, limit - keys.length)
    .map(({ path, message }) => ({
      path,
      message: path.length > 0 ? `${nameOf(path)}${message === MISSING ? '' : ':'} ${message}` : message,
    }));
  return [...keys, ...values];
}
