import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { templateFaults } from '../../src/player/blocks/file-template.ts';
import { InstalledBlocks } from '../../src/player/blocks/installed.ts';
import { Redaction } from '../../src/player/credentials/redaction.ts';
import { checkInputs, readPairs, withFile } from '../../src/player/definition/inputs.ts';
import { misfit, schemaProblems } from '../../src/player/definition/json-schema.ts';
import { numberFault } from '../../src/player/definition/numbers.ts';
import { planOf } from '../../src/player/definition/plan.ts';
import { expand } from '../../src/player/definition/references.ts';
import { excess, NO_SCOPE } from '../../src/player/definition/scope.ts';
import { hashOf } from '../../src/player/hash.ts';
import { addressKind } from '../../src/player/sandbox/addresses.ts';
import { allowsHost } from '../../src/player/sandbox/hosts.ts';
import { programFault } from '../../src/player/sandbox/program.ts';
import { PROJECT } from '../support/machine.ts';
import { block, definition, project, step } from './rig.ts';

const GOOD = `id: shout
version: 3
inputs:
  name: { schema: { type: string } }
outputs:
  words: { schema: { type: integer }, retention: 30d, from: "\${{ steps.count.words }}" }
scope:
  network: []
  privacy: internal
contract: { timeout: 5m, cancellation: graceful }
steps:
  - id: render
    block: file-template@v1
    with: { template: "Hello {{name}}", values: { name: "\${{ inputs.name }}" } }
  - id: count
    block: count@v1
    with:
      text: \${{ steps.render.text }}
`;
const SEED = { seed: 1, numRuns: 200 };
const plan = (text, pins?, dir = join(PROJECT, 'examples/blocks')) =>
  planOf({ path: 'p.yaml', text }, new InstalledBlocks(dir), pins);

describe('pre-flight names file, line and cause', () => {
  test.each([
    ['a misspelt key', 'timeout', 'timeuot', /p.yaml:10: .*Did you mean "timeout"/],
    ['no contract', /contract.*\n/, '', /contract is missing/],
    ['no inputs', /inputs:\n.*\n/, '', /inputs is missing/],
    ['no retention', 'retention: 30d, ', '', /p.yaml:6: .*retention is missing/],
    ['a time without a unit', '5m', '300', /p.yaml:10: .*such as 30s/],
    ['a URL for a host', 'network: []', 'network: ["https://a.test"]', /p.yaml:8: .*without a scheme/],
    ['a credential that steers programs', 'network: []', 'credentials: [ld-preload]', /p.yaml:8: .*reserved/],
    ['a misspelt schema keyword', 'type: string', 'type: string, minLenght: 1', /p.yaml:4: .*Did you mean "minLength"/],
    ['a misspelt type', 'type: string', 'type: strnig', /p.yaml:4: .*Did you mean "string"/],
    ['a broken pattern', 'type: string', 'pattern: "("', /p.yaml:4: .*regular expression/],
    ['a broken key pattern', 'type: string', "patternProperties: { 'a\\-': {} }", /p.yaml:4: .*\(Invalid escape\)/],
    ['a dangling $ref', 'type: string', '$ref: "#/$defs/a"', /p.yaml:4: .*points to nothing/],
    ['an endless $ref', 'type: string }', '$ref: "#" }, default: 1', /p.yaml:4: .*cannot be applied/],
    ['an unfit default', 'type: string }', 'type: string }, default: 1', /p.yaml:4: inputs.name.default/],
    ['an unknown input', 'inputs.name', 'inputs.nmae', /p.yaml:14: .*names no input. Did you mean "name"/],
    ['a later step', 'inputs.name', 'steps.count.words', /p.yaml:14: .*no earlier step/],
    ['an unknown output', 'render.text', 'render.txet', /p.yaml:18: .*Did you mean "text"/],
    ['code', 'inputs.name', 'process.exit(1)', /p.yaml:14: .*never code/],
    ['an open reference', 'inputs.name }}', 'inputs.name', /p.yaml:14: .*without its/],
    ['skew into a block', 'render.text', 'render', /p.yaml:18: .*of type object, but string/],
    ['skew into an output', 'type: integer', 'type: array', /p.yaml:6: .*of type integer, but array/],
    ['an unfit literal', '${{ steps.render.text }}', '7', /p.yaml:18: .*string/],
    ['an unknown block input', 'text: $', 'txet: $', /p.yaml:18: .*Did you mean "text"[\s\S]*:17: .*needs "text"/],
    ['a repeated step', 'id: count', 'id: render', /p.yaml:15: .*another step/],
    ['an unknown block', 'count@v1', 'cuont@v1', /p.yaml:16: .*not installed.*Did you mean "count"/],
    ['another version', 'count@v1', 'count@v2', /p.yaml:16: .*installed version is count@v1/],
    ['a path for a block', 'count@v1', '../count@v1', /p.yaml:16: /],
    ['a path out of the workspace', 'with: { t', 'with: { path: a/../../x, t', /p.yaml:14: .*leaves the workspace/],
    ['an absolute path', 'with: { t', 'with: { path: "/srv/${{ inputs.name }}", t', /:14: .*leaves the workspace/],
    ['a folder for a file', 'with: { t', 'with: { path: out/, t', /p.yaml:14: .*is a folder/],
    ['text that YAML reads as a number', '${{ steps.render.text }}', '1.10', /p.yaml:18: .*Put it in quotes/],
    ['a number that YAML rounds', 'values: {', 'values: { id: 1234567890123456789,', /:14: .*values.id: .*too large/],
    ['a scope beyond the pipeline', 'with: { t', 'with: { path: a, t', /p.yaml:13: .*exceeds.*scope.filesystem.write/],
  ])('%s', (_, from, to, message) => {
    expect(() => plan(GOOD.replace(from, () => to))).toThrow(message);
  });

  test('a clone out of the workspace', () => {
    const text = definition([step('clone-repo', { repo: 'o/r', path: '../x' })]);
    expect(() => plan(text)).toThrow(/p.yaml:\d+: steps\[0\].with.path: .*leaves the workspace/);
  });

  test('a hash mismatch, of the definition or of a block', () => {
    expect(() => plan(GOOD, { sha256: '0'.repeat(64) })).toThrow(/p.yaml:1: hash mismatch/);
    expect(() => plan(GOOD, { blocks: {} })).toThrow(/p.yaml:16: .*hash mismatch/);
  });

  test('data cannot choose where a token goes', () => {
    const text = definition([step('warp-add', { url: '${{ inputs.url }}', title: 'a' })], {
      inputs: { url: { schema: {} } },
    });
    expect(() => plan(text)).toThrow(/must be written out/);
  });

  test.each([
    [{ run: ['claude', '-p'] }, /block.yaml:3: .*full agent/],
    [{ run: ['sh', '-c', 'cat | claude --print'] }, /full agent/],
    [{ run: 'node main.mjs' }, /block.yaml:3: .*a list/],
    [{ input: { requried: ['a'] } }, /block.yaml:7: .*Did you mean "required"/],
    [{ scope: { network: ['a.test'] } }, /p.yaml:\d+: .*"a.test", which exceeds/],
  ])('a block with %j', (manifest, message) => {
    const { dir } = project(block('mine', '', manifest));
    expect(() => plan(definition([step('mine')]), {}, join(dir, 'blocks'))).toThrow(message);
  });
});

test.each([
  ['./main', '#!/bin/sh\r\necho {}\r\n', /Windows line ends/],
  ['./main', 'echo {}', /Type: chmod \+x .*main$/],
  ['./mian', '', /does not exist/],
  ['main', '#!/bin/sh', /write .\/main/],
])('a program that cannot start says why: %s %j', (program, script, message) => {
  const { dir } = project(block('mine', script, { run: [program] }));
  expect(programFault({ block: new InstalledBlocks(join(dir, 'blocks')).find('mine@v1'), with: {} })).toMatch(message);
});

test('a definition as Windows saves it means the same', () => {
  const saved = `\uFEFF${GOOD.replace('internal', 'Internal').replaceAll('\n', '\r\n')}`;
  expect(plan(saved).definition).toEqual(plan(GOOD).definition);
});

test('an input is text where its schema takes text, and otherwise JSON', () => {
  const types = { a: 'string', b: 'integer', c: 'array', d: 'boolean' };
  const inputs = Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { schema: { type } }]));
  const typed = plan(definition([step('file-template', { template: '' })], { inputs }));
  const read = (...pairs) => checkInputs(typed, readPairs(typed, pairs));
  expect(read('a=007=x', 'b=7', 'c=[1]', 'd=false')).toEqual({ a: '007=x', b: 7, c: [1], d: false });
  expect(() => read('a=', 'b=seven', 'c=[]', 'e=1')).toThrow(/no input "e"[\s\S]*inputs.b: [\s\S]*Add --input d=/);
  expect(() => read('c=[1234567890123456789]')).toThrow(/--input c: .*too large/);

  const file = join(project({ 'in.yaml': 'b: x\na: 007\nee: 1' }).dir, 'in.yaml');
  expect(() => withFile(typed, file, { b: 7 })).toThrow(
    /^\S+in.yaml:2: a: .*in quotes.\n\S+in.yaml:3: .*no input "ee"/,
  );
});

test.each([
  [{ enum: ['low', 'high'] }, 'mid', 'must be one of "low", "high".'],
  [{ properties: { 'a/b': { const: 1 } } }, { 'a/b': 2 }, 'a/b: must be 1.'],
  [{ $defs: { n: { enum: [1, 2] } }, items: { $ref: '#/$defs/n' } }, [3], '0: must be one of 1, 2.'],
  [{ $schema: 'http://json-schema.org/draft-06/schema#', pattern: '^v' }, 'x', 'must match the pattern ^v.'],
  [{ items: { $schema: 'http://json-schema.org/draft-07/schema#', const: 1 } }, [2], '0: must be 1.'],
])('a value that does not fit is told what would: %j', (schema, value, message) => {
  expect([schemaProblems(schema, []), misfit(value, schema)]).toEqual([[], message]);
});

test('a schema that the validator cannot load is a problem, and not a crash', () => {
  const schema = { $defs: { a: { $id: 'same' }, b: { $id: 'same' } }, $ref: '#/$defs/a' };
  expect(schemaProblems(schema, [])).toMatchObject([{ at: ['$ref'], message: expect.stringContaining('Duplicate') }]);
});

test('a number is kept exactly or refused', () => {
  const kept = ['9007199254740991', '0.12345678901234567', '6.02e+23', '"\\"12345678901234567890"', '1e-400'];
  const longText = JSON.stringify('\n'.repeat(3_900_000));
  expect(numberFault(`[${[...kept, longText]}]`)).toBeUndefined();
  for (const number of ['9007199254740993', '-12345678901234567890', '1e999'])
    expect(numberFault(`{"a\\\\":${number}}`)).toContain(number);
});

test.each([
  [{ template: '{{#a}}' }, /Unclosed section/],
  [{ template: '{{>a}}' }, /no partials/],
  [{ template: '{{nmae.first}}', values: { name: '${{ inputs.name }}' } }, /{{nmae.first}}, which is not in/],
  [{ template: '{{a.b}}{{#a}}{{c}}{{/a}}', values: { a: '${{ inputs.a }}' } }, /^$/],
  [{ template: '{{a}}', values: '${{ inputs.all }}' }, /^$/],
  [{ template: '${{ inputs.template }}', values: {} }, /^$/],
])('what is known of a template before it is filled: %j', (input, faults) => {
  expect(templateFaults(input).join()).toMatch(faults);
});

test('a reference keeps its type alone, and what it brings is never expanded', async () => {
  await fc.assert(
    fc.property(fc.jsonValue(), fc.string(), (value, tail) => {
      const values = { inputs: { value, text: `\${{ inputs.value }}$&${tail}` }, steps: {} };
      expect(expand(['${{ inputs.value }}', '<${{inputs.text}}>'], values)).toEqual([value, `<${values.inputs.text}>`]);
    }),
    SEED,
  );
  expect(() => expand('${{ inputs.constructor }}', { inputs: {}, steps: {} })).toThrow('has no value');
});

test('a hash ignores the order of keys and nothing else', () => {
  expect(hashOf({ a: 1, b: [{ c: 2, d: 3 }] })).toBe(hashOf({ b: [{ d: 3, c: 2 }], a: 1 }));
  expect(hashOf([1, 2])).not.toBe(hashOf([2, 1]));
});

test('a credential is removed wherever it lies in base64', async () => {
  await fc.assert(
    fc.property(fc.string({ minLength: 8 }), fc.string(), (secret, prefix) => {
      expect(new Redaction([secret]).text(btoa(`${prefix}${secret}!`))).toContain('[redacted]');
    }),
    SEED,
  );
});

test.each([
  ['postgres://app:p%40ss%2Fword@db.test/shop', ['p@ss/word', 'p%40ss%2Fword'], 'app db.test shop'],
  [
    '{"type":"service_account","keys":[{"secret":"made-up-field"}],"url":"x://u:made-up@h"}',
    ['made-up-field', 'made-up'],
    'service_account',
  ],
  ['Server=db.test;Password=made-up;', ['made-up'], 'db.test'],
  ["made up/é*(a)'", ['made%20up/%C3%A9%2A%28a%29%27', 'made+up%2f%c3%a9*(a)%27', "made up\\/\\u00e9*(a)'"], 'made up'],
])('the parts and spellings of the credential %s are removed', (credential, forms, harmless) => {
  const redaction = new Redaction([credential]);
  for (const form of forms) expect(redaction.text(`<${form}>`)).toBe('<[redacted]>');
  expect(redaction.text(harmless)).toBe(harmless);
});

test('a scope holds what lies inside it', () => {
  const reading = (...read) => ({ ...NO_SCOPE, filesystem: { read, write: [] } });
  const beyond = excess(reading('/srv/a/b', '/srv/ab', '/srv/a/../c', 'workspace'), reading('/srv/a'));
  expect(beyond.map(({ value }) => value)).toEqual(['/srv/ab', '/srv/a/../c', 'workspace']);
  const hosts = ['a.test:443', 'A.test', 'a.test:22', 'b.a.test:443', 'c.test', 'c.test:443'];
  expect(hosts.filter((host) => allowsHost(['a.test', 'c.test:443'], host))).toEqual([
    'a.test:443',
    'A.test',
    'c.test:443',
  ]);
});

test.each([
  ['private', ['10.1.2.3', '127.0.0.1', '0.0.0.0', '172.31.0.1', '100.64.0.1', '::1', 'fd12::1', '::ffff:192.168.0.1']],
  ['link-local', ['169.254.1.1', 'fe80::1', '::ffff:169.254.1.1']],
  ['public', ['203.0.113.1', '172.32.0.1', '2001:db8::1']],
])('%s addresses', (kind, addresses) => {
  expect(addresses.map(addressKind)).toEqual(addresses.map(() => kind));
});

test('check prints the address, and wants a corpus and a policy that grants the scope', async () => {
  const { cplat, write } = project({ 'pipelines/a.yaml': definition([step('mine')]), ...block('mine', '') });
  expect(await cplat('pipeline', 'check', 'pipelines/a.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no regression corpus'),
  });

  write({ 'b.yaml': definition([step('file-template', { template: '{{typo}}' })]) });
  expect((await cplat('pipeline', 'check', 'b.yaml')).stderr).toMatch(/b.yaml:\d+: .*with.template: .*{{typo}}/);

  const digest = join(PROJECT, 'examples/pipelines/issue-digest.yaml');
  const { stdout } = await cplat('pipeline', 'check', digest, '--policy', join(PROJECT, 'examples/player.yaml'));
  expect(stdout).toContain(`issue-digest@v1 sha256:${createHash('sha256').update(readFileSync(digest)).digest('hex')}`);
  write({ 'policy.yaml': '' });
  expect((await cplat('pipeline', 'check', digest, '--policy', 'policy.yaml')).stderr).toMatch(
    /yaml:12: .*does not grant "GITHUB_TOKEN"/,
  );
});
