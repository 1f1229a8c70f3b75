import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import Mustache, { type TemplateSpans } from 'mustache';
import { asText, parsePath, valueAt } from '../definition/references.js';
import { type Call, inWorkspace, QUOTE_MARK } from './context.js';

const QUOTE = new RegExp(`${QUOTE_MARK}(\\d+)${QUOTE_MARK}`, 'g');

/** `scopes` runs from the innermost section outwards. */
function lookUp(name: string, scopes: unknown[]): unknown {
  const path = name === '.' ? [] : (parsePath(name) ?? [name]);
  const scope = scopes.find((it) => valueAt(it, path.slice(0, 1)) !== undefined);
  return valueAt(scope, path);
}

/** Not Mustache's own rendering, which prints nothing for a misspelt name and "[object Object]" for an object. */
function render(spans: TemplateSpans, scopes: unknown[], quoted: unknown[]): string {
  const pieces = spans.map(([kind, text, , , inner]) => {
    if (kind === 'text') return quoted.length > 0 ? text.replace(QUOTE, (_, index) => asText(quoted[index])) : text;
    if (kind === '!' || kind === '=') return '';
    if (kind === '>') throw new Error(`the template uses {{>${text}}}, but there are no partials`);
    const value = lookUp(text, scopes);
    if (kind === 'name' || kind === '&') {
      if (value === undefined) throw new Error(`the template uses {{${text}}}, which is not in "values"`);
      return value === null ? '' : asText(value);
    }
    const items = Array.isArray(value) ? value : [value].filter(Boolean);
    if (kind === '^') return items.length === 0 ? render(inner as TemplateSpans, scopes, quoted) : '';
    return items.map((item) => render(inner as TemplateSpans, [item, ...scopes], quoted)).join('');
  });
  return pieces.join('');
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
