import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import Mustache, { type TemplateSpans } from 'mustache';
import { messageOf } from '../../host/errors.ts';
import type { JsonObject } from '../definition/format.ts';
import { asText, hasReference, parsePath, valueAt } from '../definition/references.ts';
import { type Call, inWorkspace, QUOTE_MARK } from './context.ts';

const QUOTE = new RegExp(`${QUOTE_MARK}(\\d+)${QUOTE_MARK}`, 'g');

/** `scopes` runs from the innermost section outwards. */
function lookUp(name: string, scopes: unknown[]): unknown {
  const path = name === '.' ? [] : (parsePath(name) ?? [name]);
  const scope = scopes.find((it) => valueAt(it, path.slice(0, 1)) !== undefined);
  return valueAt(scope, path);
}

const noPartial = (name: string): string => `the template uses {{>${name}}}, but there are no partials`;
const noValue = (name: string): string => `the template uses {{${name}}}, which is not in "values"`;

/** Not Mustache's own rendering, which prints nothing for a misspelt name and "[object Object]" for an object. */
function render(spans: TemplateSpans, scopes: unknown[], quoted: unknown[]): string {
  const pieces = spans.map(([kind, text, , , inner]) => {
    if (kind === 'text') return quoted.length > 0 ? text.replace(QUOTE, (_, index) => asText(quoted[index])) : text;
    if (kind === '!' || kind === '=') return '';
    if (kind === '>') throw new Error(noPartial(text));
    const value = lookUp(text, scopes);
    if (kind === 'name' || kind === '&') {
      if (value === undefined) throw new Error(noValue(text));
      return value === null ? '' : asText(value);
    }
    const items = Array.isArray(value) ? value : [value].filter(Boolean);
    if (kind === '^') return items.length === 0 ? render(inner as TemplateSpans, scopes, quoted) : '';
    return items.map((item) => render(inner as TemplateSpans, [item, ...scopes], quoted)).join('');
  });
  return pieces.join('');
}

/** Why a step's template cannot be filled, whatever its references bring. Inside a section, that depends on the items. */
export function templateFaults({ template, values = {} }: JsonObject): string[] {
  if (hasReference(template)) return [];
  try {
    return Mustache.parse(String(template)).flatMap(([kind, text]) => {
      if (kind === '>') return noPartial(text);
      if ((kind !== 'name' && kind !== '&') || text === '.' || typeof values === 'string') return [];
      return valueAt(values, (parsePath(text) ?? [text]).slice(0, 1)) === undefined ? noValue(text) : [];
    });
  } catch (error) {
    return [messageOf(error)];
  }
}

interface Input {
  template: string;
  values?: object;
  /** Set by the player: what stands at each pair of quote marks, or true if the whole template is text. */
  quoted?: unknown[] | boolean;
  path?: string;
}

export function run({ input }: Call<Input>): { text: string } {
  const { template, values = {}, quoted } = input;
  const text = quoted === true ? template : render(Mustache.parse(template), [values], quoted || []);
  if (input.path !== undefined) {
    const file = inWorkspace(input.path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  return { text };
}
