import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { parseYaml } from '../../../src/host/config/yaml-file.ts';
import { Refusal } from '../../../src/host/errors.ts';
import { closest } from '../../../src/host/text/suggest.ts';

const schema = z
  .strictObject({
    name: z.string().min(1),
    mode: z.enum(['merge', 'pr']),
    limits: z.strictObject({ maxUsd: z.number().positive() }).partial(),
    model: z.union([z.string(), z.strictObject({ plan: z.string() })]),
    steps: z.array(z.strictObject({ id: z.string(), run: z.string().optional() })),
    extra: z.unknown(),
  })
  .partial();
const parse = (text, firstLine = 1) => parseYaml(text, schema, { path: 'f.yaml', firstLine });
const bomb = Array.from({ length: 9 }, (_, n) => `  - &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join('\n');

describe('parseYaml', () => {
  test.each([
    ['', {}],
    ['# nothing\n', {}],
    ['\uFEFFname: a\r\nmode: pr\r\n', { name: 'a', mode: 'pr' }],
    ['steps: [{ id: 1.10, run: true }, { id: 007 }]', { steps: [{ id: '1.10', run: 'true' }, { id: '007' }] }],
    ['model: 4.0', { model: '4.0' }],
    ['extra: &a { id: x }\nsteps:\n  - <<: *a\n    run: y', { extra: { id: 'x' }, steps: [{ id: 'x', run: 'y' }] }],
  ])('reads %j', (text, value) => {
    expect(parse(text).value).toEqual(value);
  });

  test.each([
    ['name: a\nnmae: b', 'f.yaml:2: unknown key "nmae". Did you mean "name"?'],
    ['Name: a', 'Did you mean "name"?'],
    ['limits:\n  max_usd: 1', 'f.yaml:2: unknown key "max_usd" in limits. Did you mean "maxUsd"?'],
    ['maxUsd: 1', 'Did you mean "maxUsd", indented under "limits:"?'],
    ['limits.maxUsd: 1', 'indented under "limits:"'],
    ['limits:\n  name: a', 'Did you mean "name", at the top level'],
    ['steps:\n  - id: a\n    rnu: b', 'f.yaml:3: unknown key "rnu" in steps[0]. Did you mean "run"?'],
    ['model:\n  plna: a', 'f.yaml:2: unknown key "plna" in model. Did you mean "plan"?'],
    ['zzz: 1', 'The keys here are name, mode, limits'],
    ['mode: PR', 'f.yaml:1: mode: expected merge or pr, found "PR". Did you mean "pr"?'],
    ['model: [a]', 'expected text or "key: value" pairs, found a list'],
    ['steps:\n  - id: a\n  - run: b', 'f.yaml:3: steps[1].id is missing'],
    ['limits: { maxUsd: 0 }', 'limits.maxUsd: must be more than 0'],
    ['name: ""', 'name: must not be empty'],
    ['- a', 'f.yaml:1: expected "key: value" pairs, found a list'],
    ['name: a\nname: b', 'f.yaml:2: the key "name" is repeated'],
    ['limits:\n\tmaxUsd: 1', /f.yaml:2: .*Indent with spaces/],
    ['name: fix: this', /f.yaml:1: .*in quotes/],
    ['```yaml\nname: a\n```', 'f.yaml:1: a Markdown code fence'],
    ['name:\u00a0a\nmode: pr', 'f.yaml:1: this line holds a no-break space'],
    ['name: *.js', 'starts with * in quotes'],
    ['name: ! grep TODO', 'drops the "!"'],
    ['name: {{ x }}', 'in quotes'],
    ['name: a\n---\nname: b', 'f.yaml:2: a second YAML document'],
    ['n\0a\0', 'Save it as UTF-8'],
    ['extra: &a [*a]', 'contains itself'],
  ])('refuses %j', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  test.each([
    ['an alias bomb', `extra:\n  - &a0 x\n${bomb}`, 'cannot expand the aliases'],
    ['huge input', `name: ${'a'.repeat(3e6)}`, 'over 2 MB'],
    ['deep nesting', `extra: ${'['.repeat(300)}${']'.repeat(300)}`, 'nested too deeply'],
    ['endless nesting', `extra: ${'['.repeat(10_000)}`, Refusal],
  ])('refuses %s', (_, text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  test('counts lines from where the front matter starts', () => {
    const { lineOf } = parse('name: a\nsteps:\n  - id: a\n  - id: b\n    run: c', 2);
    expect([['name'], ['steps', 1], ['steps', 1, 'run'], ['steps', 0, 'run']].map(lineOf)).toEqual([2, 5, 6, 4]);
  });

  test('gives a value or a refusal with a line, whatever the text', async () => {
    const pieces = fc.constantFrom(...'name|steps|id|: |- |\n|  |[|]|{|}|,|&a |*a|<<|"|!|? |1|#|---'.split('|'));
    const property = fc.property(fc.array(pieces, { maxLength: 20 }), (parts) => {
      try {
        parse(parts.join(''));
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
        expect(error.message).toMatch(/^f\.yaml:\d+: /);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

test.each([
  ['gate', 'gates'],
  ['tset', 'test'],
  ['IDLE_TIMEOUT', 'idleTimeout'],
  ['timeout', 'idleTimeout'],
  ['colour', undefined],
  ['', undefined],
])('the key nearest to %j is %j', (typed, meant) => {
  expect(closest(typed, ['gates', 'test', 'idleTimeout'])).toBe(meant);
});
