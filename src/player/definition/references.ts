import type { JsonObject } from './format.ts';

export const REFERENCE = /\$\{\{([^{}]*)\}\}/g;
const PATH = /^[\w-]+(?:\.[\w-]+|\[\d+\])*$/;

/** What a reference can point into. */
export interface Values {
  inputs: JsonObject;
  steps: JsonObject;
}

/** A reference led to nothing in the values of this job. */
export class MissingValue extends Error {}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The keys of `steps.a.items[0].title`; undefined for anything that is not a plain path. */
export function parsePath(expression: string): string[] | undefined {
  return PATH.test(expression) ? expression.replaceAll(']', '').split(/[.[]/) : undefined;
}

export function expressionsIn(text: string): string[] {
  return [...text.matchAll(REFERENCE)].map(([, expression = '']) => expression.trim());
}

export function hasUnclosedReference(text: string): boolean {
  return text.replace(REFERENCE, '').includes('${{');
}

export function soleExpression(text: string): string | undefined {
  return /^\$\{\{([^{}]*)\}\}$/.exec(text.trim())?.[1]?.trim();
}

export function hasReference(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('${{');
  return typeof value === 'object' && value !== null && Object.values(value).some(hasReference);
}

export function valueAt(root: unknown, path: string[]): unknown {
  return path.reduce<unknown>((value, key) => {
    const holds = Array.isArray(value) ? /^\d+$/.test(key) : isObject(value) && Object.hasOwn(value, key);
    return holds ? (value as JsonObject)[key] : undefined;
  }, root);
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** `value` with each of its strings replaced; keys stay. */
export function mapStrings(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]));
}

/** One pass over the definition's own text, so what a reference brings in is never expanded. */
export function expand(template: unknown, values: Values): unknown {
  const lookUp = (expression: string): unknown => {
    const path = parsePath(expression);
    const value = path && valueAt(values, path);
    if (value === undefined) throw new MissingValue(`\${{ ${expression} }} has no value in this job`);
    return value;
  };
  return mapStrings(template, (text) => {
    const sole = soleExpression(text);
    return sole ? lookUp(sole) : text.replace(REFERENCE, (_, expression: string) => asText(lookUp(expression.trim())));
  });
}
