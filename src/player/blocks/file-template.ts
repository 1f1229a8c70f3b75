import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { asText, parsePath, valueAt } from '../definition/references.js';
import { type Call, inWorkspace } from './context.js';

type Part = string | { name: string; section?: { inverted: boolean; parts: Part[] } };

/** A section's tag that has a line to itself takes the line with it. */
const TAG = /^[ \t]*\{\{\s*([#^/])\s*([^{}\s]+)\s*\}\}[ \t]*\r?\n|\{\{\s*([#^/]?)\s*([^{}\s]+)\s*\}\}/gm;

function parse(template: string): Part[] {
  const top = { name: '', parts: [] as Part[] };
  const open = [top];
  let from = 0;
  for (const match of template.matchAll(TAG)) {
    const [sign, name] = [match[1] ?? match[3], match[2] ?? match[4] ?? ''];
    const { parts } = open.at(-1) ?? top;
    parts.push(template.slice(from, match.index));
    from = match.index + match[0].length;
    if (sign === '/') {
      if (open.pop()?.name !== name) throw new Error(`{{/${name}}} closes no open section`);
    } else if (sign) {
      const section = { inverted: sign === '^', parts: [] };
      parts.push({ name, section });
      open.push({ name, parts: section.parts });
    } else parts.push({ name });
  }
  if (open.length > 1) throw new Error(`the section {{#${open.at(-1)?.name}}} is never closed`);
  return [...top.parts, template.slice(from)];
}

/** `scopes` runs from the innermost section outwards. */
function render(parts: Part[], scopes: unknown[]): string {
  const pieces = parts.map((part) => {
    if (typeof part === 'string') return part;
    const path = part.name === '.' ? [] : (parsePath(part.name) ?? [part.name]);
    const value = valueAt(
      scopes.find((scope) => valueAt(scope, path.slice(0, 1)) !== undefined),
      path,
    );
    if (!part.section) {
      if (value === undefined) throw new Error(`the template uses {{${part.name}}}, which is not in "values"`);
      return value === null ? '' : asText(value);
    }
    const { inverted, parts: inner } = part.section;
    const items = Array.isArray(value) ? value : [value].filter(Boolean);
    if (inverted) return items.length === 0 ? render(inner, scopes) : '';
    return items.map((item) => render(inner, [item, ...scopes])).join('');
  });
  return pieces.join('');
}

interface Input {
  template: string;
  values?: object;
  /** Set by the player: the texts of {{$0}}, {{$1}} and so on, or true if the whole template is text. */
  quoted?: unknown[] | boolean;
  path?: string;
}

export function run({ input }: Call<Input>): { text: string } {
  const { template, values, quoted } = input;
  const texts = Object.fromEntries(Object.entries(quoted ?? []).map(([index, value]) => [`$${index}`, asText(value)]));
  const text = quoted === true ? template : render(parse(template), [{ ...values, ...texts }]);
  if (input.path !== undefined) {
    const file = inWorkspace(input.path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
  return { text };
}
