import { type OutputUnit, type Schema, Validator } from '@cfworker/json-schema';
import { messageOf } from '../../host/errors.ts';
import { didYouMean } from '../../host/text/suggest.ts';
import { oneLine } from '../../host/text/text.ts';
import type { JsonObject, Problem } from './format.ts';
import { roundingFault } from './numbers.ts';
import { isObject, valueAt } from './references.ts';

const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
/** Those that the validator checks. It lets any value pass for another. */
const FORMATS = [
  ...['date', 'time', 'date-time', 'duration', 'email', 'idn-email', 'hostname', 'idn-hostname', 'ipv4', 'ipv6'],
  ...['uri', 'uri-reference', 'iri', 'iri-reference', 'uri-template', 'url', 'regex', 'uuid'],
  ...['json-pointer', 'json-pointer-uri-fragment', 'relative-json-pointer'],
];
const KEYWORDS = {
  schema:
    'items contains not if then else additionalProperties propertyNames unevaluatedItems unevaluatedProperties contentSchema',
  schemas: 'allOf anyOf oneOf prefixItems',
  schemaMap: 'properties patternProperties dependentSchemas $defs definitions',
  number:
    'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties',
  boolean: 'uniqueItems deprecated readOnly writeOnly',
  text: 'title description $comment $schema $id $anchor $dynamicAnchor $dynamicRef $ref pattern format contentEncoding contentMediaType',
  list: 'enum required examples',
  any: 'type const default dependentRequired',
};
const KIND_OF = new Map(
  Object.entries(KEYWORDS).flatMap(([kind, words]) =>
    words.split(' ').map((word) => [word, kind as keyof typeof KEYWORDS]),
  ),
);

/** The cause matters: Unicode mode refuses `\-` and `[\w-.]`, which other engines take. */
function patternFault(text: string): string | undefined {
  try {
    return void new RegExp(text, 'u');
  } catch (error) {
    const cause = messageOf(error).split(': ').at(-1);
    return `"${oneLine(text, 60)}" is not a valid regular expression in JavaScript's Unicode mode (${cause}).`;
  }
}

function valueFault(keyword: string, value: unknown, root: JsonObject): string | undefined {
  const unknown = (word: unknown, known: string[]): string =>
    `unknown ${keyword} "${word}".${didYouMean(String(word), known) || ` Use one of ${known.join(', ')}.`}`;
  if (keyword === 'type') {
    const types = [value].flat();
    if (types.includes(null)) return 'put the type "null" in quotes.';
    const wrong = types.find((type) => !TYPES.includes(type as string));
    return wrong === undefined ? undefined : unknown(wrong, TYPES);
  }
  if (keyword === 'format' && !FORMATS.includes(String(value))) return unknown(value, FORMATS);
  if (keyword === 'pattern') return patternFault(String(value));
  if (keyword !== '$ref') return undefined;
  try {
    const target = validatorFor(root).resolve(String(value));
    return target === undefined ? `$ref "${value}" points to nothing in this schema.` : undefined;
  } catch (error) {
    return oneLine(messageOf(error));
  }
}

/** The validator ignores what it does not know, so `requried` would let everything pass. */
export function schemaProblems(schema: unknown, at: PropertyKey[], root = schema as JsonObject): Problem[] {
  if (typeof schema === 'boolean') return [];
  if (!isObject(schema)) return [{ at, message: 'expected a JSON Schema, such as { type: string }.' }];
  return Object.entries(schema).flatMap(([keyword, value]): Problem[] => {
    const here = [...at, keyword];
    const fault = (message: string | undefined): Problem[] => (message ? [{ at: here, message }] : []);
    const each = (): Problem[] =>
      Object.entries(value as JsonObject).flatMap(([key, part]) => schemaProblems(part, [...here, key], root));
    const kind = KIND_OF.get(keyword);
    switch (kind) {
      case undefined:
        if (keyword.startsWith('x-')) return [];
        return fault(`unknown JSON Schema keyword "${keyword}".${didYouMean(keyword, KIND_OF.keys())}`);
      case 'schema':
        return schemaProblems(value, here, root);
      case 'schemas':
        return Array.isArray(value) ? each() : fault(`${keyword} must be a list of schemas.`);
      case 'schemaMap':
        if (!isObject(value)) return fault(`${keyword} must map names to schemas.`);
        return [
          ...(keyword === 'patternProperties' ? Object.keys(value) : []).map(patternFault).flatMap(fault),
          ...each(),
        ];
      case 'list':
        return fault(Array.isArray(value) ? undefined : `${keyword} must be a list.`);
      case 'number':
      case 'boolean':
        return fault(typeof value === kind ? undefined : `${keyword} must be a ${kind}.`);
      case 'text':
        return fault(typeof value === 'string' ? valueFault(keyword, value, root) : `${keyword} must be text.`);
      default:
        return fault(valueFault(keyword, value, root));
    }
  });
}

const validators = new WeakMap<JsonObject, Validator>();

/** Always by draft 2020-12, whatever `$schema` says. Copied, since YAML anchors share parts between schemas. */
function validatorFor(schema: JsonObject): Validator {
  const undeclared = (key: string, value: unknown): unknown =>
    key === '$schema' && /^https?:\/\/json-schema\.org\//.test(`${value}`) ? undefined : value;
  const copy = (): Schema => JSON.parse(JSON.stringify({ ...schema, $schema: undefined }, undeclared));
  return validators.getOrInsertComputed(schema, () => new Validator(copy()));
}

function errorsOf(value: unknown, schema: JsonObject): OutputUnit[] {
  try {
    return validatorFor(schema).validate(value).errors;
  } catch (error) {
    // Such as a $ref that leads back to itself.
    const cause = `the schema cannot be applied (${messageOf(error)})`;
    return [{ keyword: '', keywordLocation: '#', instanceLocation: '#', error: cause }];
  }
}

function keysOf(pointer: string): string[] {
  const [, ...keys] = decodeURIComponent(pointer).split('/');
  return keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** For these rules the validator does not say what would fit. */
function wanted({ keyword, keywordLocation }: OutputUnit, schema: JsonObject): string | undefined {
  if (!['enum', 'const', 'pattern'].includes(keyword)) return undefined;
  const rule = keysOf(keywordLocation).reduce<unknown>((part, key) => {
    const next = valueAt(part, [key]);
    return key === '$ref' && typeof next === 'string' ? validatorFor(schema).resolve(next) : next;
  }, schema);
  if (rule === undefined) return undefined;
  if (keyword === 'pattern') return `must match the pattern ${rule}.`;
  if (keyword === 'const') return `must be ${JSON.stringify(rule)}.`;
  return `must be one of ${(rule as unknown[]).map((it) => JSON.stringify(it)).join(', ')}.`;
}

/** Why `value` does not fit, or undefined if it does. */
export function misfit(value: unknown, schema: JsonObject): string | undefined {
  const errors = errorsOf(value, schema);
  // Errors run from the outside in, and `false` only repeats what its parent said.
  const error = errors.findLast(({ keyword }) => keyword !== 'false') ?? errors[0];
  if (!error) return undefined;
  const place = keysOf(error.instanceLocation).join('.');
  return oneLine(`${place && `${place}: `}${wanted(error, schema) ?? error.error}`, 300);
}

/** For a value that was typed in YAML, where `1.10`, `007` and `true` are not text. */
export function misfitAsTyped(value: unknown, schema: JsonObject): string | undefined {
  const message = misfit(value, schema) ?? roundingFault(value);
  return message && /type "(?:number|boolean)" is invalid. Expected "string"/.test(message)
    ? `${message} Put it in quotes.`
    : message;
}

/** The JSON types that a schema names; none when it is open. */
export function typesOf(schema: unknown): string[] {
  if (!isObject(schema)) return [];
  if (schema.type) return [schema.type].flat() as string[];
  const values = 'const' in schema ? [schema.const] : ((schema.enum ?? []) as unknown[]);
  return [...new Set(values.map((it) => (it === null ? 'null' : Array.isArray(it) ? 'array' : typeof it)))];
}
