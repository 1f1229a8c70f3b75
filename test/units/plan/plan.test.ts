import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseYaml } from '../../../src/host/config/yaml-file.ts';
import { appendTask, readPlan, tickTask, uncovered } from '../../../src/units/plan/plan.ts';
import { parseInPieces } from '../../../src/units/plan/recall.ts';
import { planSchema } from '../../../src/units/plan/schema.ts';

const file = (yaml) => `---\n${yaml}\n---\n# Plan\n`;
const flow = (...tasks) => file(`tasks:\n${tasks.map((fields) => `  - { title: T, ${fields} }`).join('\n')}`);
const ids = (text) => planOf(text).tasks.map(({ id }) => id);

function planOf(text) {
  const reading = readPlan('plan.md', text);
  if (!reading.ok) throw new Error(reading.problem);
  return reading.plan;
}

const YAML = `owner: potters
tasks:
  # The order comes from the dependencies.
  - id: 1.10
    title: Report
    depends_on: [007]
    covers: [AC-1, 2.10]
    files: [src/report.js]
    check: true
    done: false
    size: large
    notes: |
      First line
      - id: not a task

  - id: 007
    title: "Store
      it"
    check: None
    done: true # at last
    unchanged: it was there already
elsewhere: [T9, { id: T10, why: a person opens the PR }]`;

test('reads every field, with ids as they were typed', () => {
  const absent = { dependsOn: [], covers: [], files: [], revises: [] };
  expect(planOf(file(YAML))).toEqual({
    tasks: [
      { ...absent, id: '007', title: 'Store it', saysNone: true, done: true, unchanged: 'it was there already' },
      {
        id: '1.10',
        title: 'Report',
        dependsOn: ['007'],
        covers: ['AC-1', '2.10'],
        files: ['src/report.js'],
        revises: [],
        check: 'true',
        saysNone: false,
        done: false,
        notes: 'First line\n- id: not a task',
      },
    ],
    elsewhere: ['T9', 'T10'],
    criteria: [],
    read: [],
  });
});

const SAVED_AS = {
  typed: (text) => text,
  'BOM and CRLF': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  CR: (text) => text.replaceAll('\n', '\r'),
  'a title on top': (text) => `\n# Plan\n\n${text}`,
};

test.each(Object.entries(SAVED_AS))('reads the same with %s', (_, save) => {
  expect(planOf(save(file(YAML)))).toEqual(planOf(file(YAML)));
});

test.each([
  ['done: yes', { done: true }],
  [
    'done: "false", blocked: false, check: null',
    { done: false, blocked: undefined, check: undefined, saysNone: false },
  ],
  ['blocked: needs a key', { blocked: 'needs a key' }],
  ['covers: "AC-1, AC-2", depends_on: null', { covers: ['AC-1', 'AC-2'], dependsOn: [] }],
  ['dependsOn: z', { dependsOn: ['z'] }],
])('takes %s', (fields, expected) => {
  expect(planOf(flow('id: z', `id: a, ${fields}`)).tasks[1]).toMatchObject(expected);
});

test.each(['../..', '-rf', '$(touch x)', `it's "so"`, 'two words', '__proto__'])('the id %s is text', (id) => {
  expect(ids(flow(`id: a, depends_on: [${JSON.stringify(id)}]`, `id: ${JSON.stringify(id)}`))).toEqual([id, 'a']);
});

test('ties in the order go by position', () => {
  expect(ids(flow('id: a, depends_on: [c]', 'id: b', 'id: c', 'id: d'))).toEqual(['b', 'c', 'a', 'd']);
});

test('tasks may share fields through an alias', () => {
  const text = file('tasks:\n  - { id: a, title: T, files: &f [x] }\n  - { id: b, title: T, files: *f }');
  expect(planOf(text).tasks[1].files).toEqual(['x']);
});

test.each([
  ['', /^plan\.md:1: the plan has no YAML front matter/],
  ['---\ntasks: []\n', /^plan\.md:1: the front matter is never closed/],
  [file('title: x'), /^plan\.md:2: tasks is missing/],
  [file('tasks: []'), /^plan\.md:2: the plan has no tasks/],
  [file('tasks:\n  - id: a\n    title: a: b'), /^plan\.md:4: not valid YAML.*quotes/],
  [file('tasks:\n  - id: a'), /^plan\.md:3: tasks\[0\]\.title is missing/],
  [flow('id: a', 'id: a'), /^plan\.md:4: duplicate task id "a"/],
  [`# Plan\n${flow('id: a, check: x', 'id: b, check: x')}`, /^plan\.md:5: tasks "a" and "b" have the same check/],
  [flow('id: store', 'id: b, depends_on: [stor]'), /^plan\.md:4: .*unknown task "stor". Did you mean "store"/],
  [
    flow('id: a, depends_on: b', 'id: b, depends_on: c', 'id: c, depends_on: b'),
    /^plan\.md:4: dependency cycle: b → c → b/,
  ],
  [flow('id: a, depends_on: a'), /cycle: a → a/],
  [flow('id: a, done: almost'), /^plan\.md:3: tasks\[0\]\.done: expected true or false/],
  [flow('id: a, Done: true'), /^plan\.md:3: .*write this key as "done"/],
  [flow('id: "a\\e[2J"'), /control characters/],
  [flow(`id: ${'a'.repeat(201)}`), /at most 200/],
  [flow(...Array(2001).fill('id: a')), /limit of 2,000 tasks/],
  [file(`# ${'x'.repeat(2_100_000)}`), /limit of 2 MB/],
])('%#: a broken plan is a problem with a line', (text, problem) => {
  expect(readPlan('plan.md', text)).toEqual({ ok: false, problem: expect.stringMatching(problem) });
});

test('uncovered leaves out what is done, covered or elsewhere', () => {
  const items = ['ac-1', 'AC-10', '2.1', '2.10', 'T9', 'T11'].map((id) => ({ id, title: id, done: id === 'T11' }));
  expect(uncovered(planOf(file(YAML)), items).map(({ id }) => id)).toEqual(['AC-10', '2.1']);
});

describe('an edit', () => {
  const layouts = [
    YAML,
    'tasks:\n- id: a\n  title: T\n  depends_on: [b]\n- id: b\n  title: T\n  notes: |+\n    kept\n\n# end',
    'tasks:\n    -   id: a\n        title: T\n        notes:',
    'tasks:\n  - { id: a, title: T } # one',
    'tasks: [{ id: a, title: T }]',
    'tasks: [\n  { id: a, title: T }, # one\n]\nowner: x',
    '{ "tasks": [{ "id": "a", "title": "T" }] }',
  ];

  test('ticks a task in any layout, and changes nothing else', () => {
    for (const yaml of [...layouts, 'tasks:\n- title: T\n  id: 007 # x\n  done:\n- { id: b, title: T, done: no }']) {
      for (const text of [file(yaml), file(yaml).replaceAll('\n', '\r\n')]) {
        const { tasks } = planOf(text);
        for (const { id } of tasks)
          expect(planOf(tickTask(text, id)).tasks).toEqual(
            tasks.map((task) => ({ ...task, done: task.done || task.id === id })),
          );
      }
    }
  });

  test('adds the last task to any layout, and changes nothing else', async () => {
    const words = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('a\n---\nb', '"a": [b] # c'));
    const saved = fc.constantFrom(...Object.values(SAVED_AS));
    const property = fc.property(fc.constantFrom(...layouts), saved, words, (yaml, save, typed) => {
      const text = save(file(yaml));
      const task = { id: 'rework-1', title: `<${typed}>`, notes: `(${typed})` };
      const longer = appendTask(text, task);
      const added = { ...task, dependsOn: [], covers: [], files: [], revises: [], saysNone: true, done: false };
      expect(planOf(longer)).toEqual({ ...planOf(text), tasks: [...planOf(text).tasks, added] });
      const at = text.split('').findIndex((character, index) => longer[index] !== character);
      expect(longer.endsWith(text.slice(at))).toBe(true);
      if (text.includes('\r')) expect(longer).not.toMatch(/(?<!\r)\n/);
    });
    await fc.assert(property, { seed: 7, numRuns: 200 });
  });
});

test('a task that did not change is not parsed again', () => {
  const [before, after] = [YAML, YAML.replace('done: false', 'done: true')].map((yaml) => planOf(file(yaml)).tasks);
  expect(after[0]).toBe(before[0]);
  expect([before[1].done, after[1].done]).toEqual([false, true]);
});

test('a damaged plan never crashes, and reading it in pieces equals reading it whole', async () => {
  const scrap = fc.constantFrom(
    ...[
      '\n',
      '\r\n',
      ' ',
      '  ',
      '\t',
      '"',
      "'",
      '[',
      ']',
      '{',
      '}',
      '#',
      '|+\n',
      '>\n',
      '&a ',
      '*a',
      '? ',
      ': ',
      '!',
      '\uFEFF',
    ],
    ...[
      '\n  - ',
      '\n- ',
      '\n  - id: n\n    title: N\n',
      '\ntasks:\n',
      '\nelsewhere: [a]\n',
      '\n...\n',
      '\n    <<: *a\n',
    ],
  );
  const change = fc.tuple(fc.nat(40), fc.oneof(fc.constant(0), fc.constant(99), fc.nat(20)), fc.nat(3), scrap);
  let inPieces = 0;
  const property = fc.property(fc.array(change, { maxLength: 3 }), (changes) => {
    const lines = YAML.split('\n');
    for (const [row, column, cut, added] of changes) {
      const line = lines[row % lines.length];
      lines[row % lines.length] = line.slice(0, column) + added + line.slice(column + cut);
    }
    const yaml = `${lines.join('\n')}\n`;
    const reading = readPlan('plan.md', `---\n${yaml}---\n`);
    if (!reading.ok) expect(reading.problem).toMatch(/^plan\.md:\d+: \S/);
    const pieces = parseInPieces(yaml, () => {});
    if (!pieces) return;
    inPieces++;
    expect(pieces).toEqual(parseYaml(yaml, planSchema, { path: 'plan.md' }).value);
  });
  await fc.assert(property, { seed: 7, numRuns: 600 });
  expect(inPieces).toBeGreaterThan(100);
});
