// What can be known, before a job runs, about the values that flow between its steps.
import { didYouMean } from '../../host/text/suggest.ts';
import type { JsonObject, Problem } from './format.ts';
import { misfitAsTyped, typesOf } from './json-schema.ts';
import {
  expressionsIn,
  hasReference,
  hasUnclosedReference,
  isObject,
  parsePath,
  soleExpression,
} from './references.ts';

/** The schemas of what a reference may point into. */
export interface Sources {
  inputs: Map<string, JsonObject>;
  steps: Map<string, JsonObject>;
  /** The steps that may have been skipped when the value is needed. */
  skippable: Set<string>;
}

type Found = { schema: JsonObject } | { fault: string };

function propertiesOf(schema: JsonObject): JsonObject {
  return isObject(schema.properties) ? schema.properties : {};
}

function partOf(schema: JsonObject, key: string): JsonObject {
  const properties = propertiesOf(schema);
  const items = /^\d+$/.test(key) && !schema.prefixItems ? schema.items : undefined;
  const part = Object.hasOwn(properties, key) ? properties[key] : items;
  return isObject(part) ? part : {};
}

function lacks(schema: JsonObject, key: string): boolean {
  const types = typesOf(schema);
  if (types.length > 0 && !types.includes('object')) return !(types.includes('array') && /^\d+$/.test(key));
  const isOpen = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', '$ref'].some(
    (word) => schema[word],
  );
  const isListed = Object.hasOwn(propertiesOf(schema), key) || (schema.required as string[] | undefined)?.includes(key);
  return Boolean(schema.properties) && !isOpen && !isListed;
}

function choices(typed: string, known: string[]): string {
  return didYouMean(typed, known) || (known.length > 0 ? ` Known here: ${known.join(', ')}.` : '');
}

function follow(expression: string, sources: Sources): Found {
  const fault = (cause: string): Found => ({ fault: `\${{ ${expression} }} ${cause}` });
  const [root, name, ...keys] = parsePath(expression) ?? [];
  if ((root !== 'inputs' && root !== 'steps') || !name) {
    return fault('is not a path such as inputs.name or steps.fetch.items[0]. A reference is never code.');
  }
  let schema = sources[root].get(name);
  if (!schema) {
    return fault(
      `names no ${root === 'inputs' ? 'input' : 'earlier step'}.${choices(name, [...sources[root].keys()])}`,
    );
  }
  if (root === 'steps' && sources.skippable.has(name)) {
    return fault(
      `needs step ${name}, which may be skipped. Only a step with the same "if" or "unless" can use its output.`,
    );
  }
  for (const key of keys) {
    if (lacks(schema, key))
      return fault(`has no "${key}" in its schema.${choices(key, Object.keys(propertiesOf(schema)))}`);
    schema = partOf(schema, key);
  }
  return { schema };
}

function typeSkew(given: string[], target: JsonObject): string | undefined {
  const wanted = typesOf(target);
  const widen = (type: string): string => (type === 'integer' ? 'number' : type);
  const meet = given.some((type) => wanted.map(widen).includes(widen(type)));
  if (meet || given.length === 0 || wanted.length === 0) return undefined;
  return `is of type ${given.join(' or ')}, but ${wanted.join(' or ')} is needed.`;
}

function textFaults(text: string, target: JsonObject, sources: Sources): string[] {
  if (hasUnclosedReference(text)) return ['has a "${{" without its "}}".'];
  const found = expressionsIn(text).map((expression) => follow(expression, sources));
  const faults = found.flatMap((it) => ('fault' in it ? [it.fault] : []));
  const [first] = found;
  const skew = typeSkew(
    soleExpression(text) && first && 'schema' in first ? typesOf(first.schema) : ['string'],
    target,
  );
  return faults.length === 0 && skew ? [`${text.trim()} ${skew}`] : faults;
}

/** Bad references in `value`, and every way in which it cannot fit `target` whatever they bring. */
export function wiringProblems(value: unknown, target: JsonObject, sources: Sources, at: PropertyKey[]): Problem[] {
  const here = (message: string | undefined): Problem[] => (message ? [{ at, message }] : []);
  // A part of a schema cannot be judged alone if it points elsewhere; it is checked, whole, when the step runs.
  const whole = (): Problem[] =>
    hasReference(value) || /"\$(?:dynamicR|r)ef"/.test(JSON.stringify(target))
      ? []
      : here(misfitAsTyped(value, target));
  if (typeof value === 'string' && hasReference(value)) return textFaults(value, target, sources).flatMap(here);
  if (typeof value !== 'object' || value === null) return whole();

  const skew = typeSkew([Array.isArray(value) ? 'array' : 'object'], target);
  if (skew) return here(skew);
  const known = Object.keys(propertiesOf(target));
  const isClosed = isObject(value) && target.additionalProperties === false && !target.patternProperties;
  const parts = Object.entries(value).flatMap(([key, part]) =>
    isClosed && !known.includes(key)
      ? [{ at: [...at, key], message: `is not an input of this block.${choices(key, known)}` }]
      : wiringProblems(part, partOf(target, key), sources, [...at, key]),
  );
  const required = isObject(value) ? ((target.required ?? []) as string[]) : [];
  const missing = required.filter((key) => !Object.hasOwn(value, key)).flatMap((key) => here(`needs "${key}".`));
  return parts.length + missing.length > 0 ? [...parts, ...missing] : whole();
}
