import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../../src/host/errors.ts';
import { isFinishedList } from '../../../src/units/source/idle.ts';
import { readSource, tickItems } from '../../../src/units/source/source.ts';
import { SAMPLES } from './samples.ts';

const summary = (text, path = 'list.md') => readSource(path, text).items.map(({ id, done }) => (done ? `${id}✓` : id));
const repeat = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('');

const SAVED_AS = {
  typed: (text) => text,
  'BOM and CRLF': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  CR: (text) => text.replaceAll('\n', '\r'),
  'trailing spaces': (text) => text.replaceAll('\n', '  \n'),
  'no-break spaces': (text) => (text.startsWith('{') ? text : text.replaceAll(' ', '\u00a0')),
};

describe.each(Object.entries(SAMPLES))('%s', (format, { text, items }) => {
  test.each(['tasks.md', 'notes/list.txt', 'docs/specs/7-kiln/tasks.md'])('is told from its content at %s', (path) => {
    expect(readSource(path, text).format).toBe(format);
    expect(summary(text, path)).toEqual(items);
  });

  test.each(Object.entries(SAVED_AS))('reads and ticks the same with %s', (_, save) => {
    const ids = items.map((item) => item.replace('✓', ''));
    expect(readSource('list.md', save(text))).toEqual(readSource('list.md', text));
    const ticked = tickItems('list.md', save(text), ids);
    expect(summary(ticked)).toEqual(format === 'spec' ? ids : ids.map((id) => `${id}✓`));
    expect(tickItems('list.md', ticked, ids)).toBe(ticked);
  });
});

describe('criteria', () => {
  test.each([
    ['- ac-1 lower case', ['AC-1']],
    ['- `AC-1` code\n- [AC-2] bracket\n- **AC-3 all bold**', ['AC-1', 'AC-2', 'AC-3']],
    ['- AC-1a one\n- AC-1b two\n- AC-2-1 three', ['AC-1a', 'AC-1b', 'AC-2-1']],
    ['- AC-1 outer\n  - AC-1.1 inner', ['AC-1', 'AC-1.1']],
    ['• AC-1 pasted\n• AC-2 from a word processor', ['AC-1', 'AC-2']],
    ['- **~~AC-1~~** gone\n- <del>AC-2 gone</del>\n- **AC-3** ~~gone~~ (moved)', []],
    ['- AC-1 ~~five~~ ten retries\n- AC-2 ~~five~~ → ten', ['AC-1', 'AC-2']],
    ['- ~~AC-1 old~~\n- AC-1 new', ['AC-1']],
    ['AC-1 in prose\n\n- see AC-2\n\n```\n- AC-3 sample\n```', []],
  ])('%j', (text, ids) => {
    expect(readSource('a.md', text).format).toBe('spec');
    expect(summary(text)).toEqual(ids);
  });

  test('titles leave out the id and its markup, and hold no escapes', () => {
    const { items } = readSource('a.md', '- **AC-1:** One\n  two\n- **AC-2 Three**\n- AC-3 — \u001b[2J`four`');
    expect(items.map(({ title }) => title)).toEqual(['One two', 'Three', '`four`']);
  });

  test('are never ticked', () => {
    expect(tickItems('a.md', '- [ ] AC-1 x', ['AC-1'])).toBe('- [ ] AC-1 x');
  });

  test("a spec's checkboxes are not work", () => {
    expect(summary('- [x] Reviewed', 'docs/specs/1-a/spec.md')).toEqual([]);
    expect(summary('# Feature Specification: Kiln\n- [x] Reviewed')).toEqual([]);
  });

  test("a task's references to criteria do not make its list a spec", () => {
    expect(summary('- [ ] T001 a\n  - AC-1\n- [ ] T002 b\n  - AC-1')).toEqual(['T001', 'T002']);
  });
});

describe('lists', () => {
  test.each([
    ['a stray T-id', '- [ ] T5 tokenizer\n- [ ] Docs', ['t5-tokenizer', 'docs']],
    ['a count that is no number', '- [ ] 3 retries\n- [ ] Docs', ['3-retries', 'docs']],
    ['a title that names a task', '# Task 12: Log\n- [ ] One\n- [ ] Two', ['one', 'two']],
    ['loose typing', '-[ ] One\n-[x ] Two\n- [] Three\n          - [ ] Four', ['one', 'two✓', 'three', 'four']],
    ['numbered steps', '# Implementation Plan\n## Task 1: a\n- [ ] 1. s\n## Task 2: b\n- [x] 1. t', ['1', '2✓']],
    ['a step with a T-id', '## Task 1: a\n- [ ] T001 s\n- [ ] t\n## Task 2: b\n- [ ] u', ['1', '2']],
    ['T-ids grouped under task headings', '## Task 1: a\n- [ ] T001 s\n## Task 2: b\n- [ ] T002 t', ['T001', 'T002']],
    ['a stray task heading', '- [ ] wedge\n- [ ] trim\n## Task 1: notes\nwords', ['wedge', 'trim']],
    ['repeated ids', '- [ ] T001 a\n- [ ] T001 b\n- [ ] T001-2 c', ['T001', 'T001-3', 'T001-2']],
    ['a rule below the last item', '- [ ] One\n  ---\n- [ ] Two\n---', ['one', 'two']],
    ['tasks without steps', '### Task 1: a\n### Task 2: b', ['1', '2']],
    ['code that leaves its list item', '- [ ] One\n  ```js\nx\n  ```\n- [ ] Two', ['one', 'two']],
    ['untagged JSON', '{"tasks":[{"id":1,"title":"a"}]}', ['1']],
    ['the only tag with tasks', '{"master":{"tasks":[]},"b":{"tasks":[{"id":1,"title":"a"}]}}', ['1']],
    ['an empty list left beside a tag', '{"tasks":[],"master":{"tasks":[{"id":1,"title":"a"}]}}', ['1']],
    ['JSON without tasks', '{"userStories":[]}', []],
  ])('%s', (_, text, items) => {
    expect(summary(text)).toEqual(items);
  });

  const boxes = (...lines) => lines.map((line) => `- [ ] ${line}\n`).join('');
  const sections = (...headings) => headings.map((heading) => `### ${heading}\n- [ ] step\n`).join('');
  const CLOSING = '## Validation\n- [x] Every story has a test';

  test.each([
    [
      'other marks',
      '- [x] T001 a\n- [!] T002 b\n- [🔄] T003 c\n- [S] T004 d\n- [☑️] T005 e',
      'T001✓ T002 T003 T004 T005✓',
    ],
    ['marks that only decorate', '- [!] A remark\n- [+] Another', ''],
    ['footnotes and tags', '- [ ] Fire\n- [1] A footnote\n- [a] A choice\n- [P] T001 and T002', 'fire'],
    ['escaped brackets', '- \\[ \\] Fire\n- \\[x] Glaze\n- [ ](soon) Sweep', 'fire glaze✓ soon-sweep'],
    [
      'signs before a T-id',
      boxes('T001 a', '⚠️ T002 b', '[US1, US2] T003 c', '[P][US1] T004 d', '(P) t005 e'),
      'T001 T002 T003 T004 t005',
    ],
    [
      'loose Kiro numbers',
      boxes('1. a', '1.1 b', '2 c', 'Task 3: d', '🔥 4. e', '5.f', '6. g', '7. h', '30 pots fit'),
      '1.1 2 3 4 5 6 7',
    ],
    ['Kiro numbers that start again', boxes('1. a', '1.1 b', '1. c'), '1.1 1'],
    ['loose task headings', sections('Task 1: a', 'Task 2 ✅ b', 'Task 3 c', 'Task-4: d', '5. Task 5: e'), '1 2 3 4 5'],
    ['a part of a task', '## Task 1: a\n### Task 1 checks\n- [x] s\n## Task 2: b\n- [ ] s', '1✓ 2'],
    ['T-ids as headings', `### [x] T001 a\n### [ ] T002 b\n${sections('T003 [P] c')}${CLOSING}`, 'T001✓ T002 T003'],
    ['T-ids without boxes', `- T001 a\n- T002 b\n- T003 c\n${CLOSING}`, ''],
    ['criteria quoted from the spec', '- AC-1 a\n- [ ] T001 b\n## Coverage\n- AC-1: T001', 'T001'],
    ['criteria deep below a task', '- [ ] Fire\n  - Accepted when:\n    - AC-1 hot', 'fire'],
    ['struck items', boxes('~~Fire~~ (sold the kiln)', '~~Two~~ three coats', 'Sweep'), 'two-three-coats sweep'],
    ['struck tasks and steps', `${sections('~~Task 1: a~~')}### Task 2: b\n- [x] s\n- [ ] ~~t~~`, '2✓'],
    [
      'a quoted page with two code blocks',
      '## Task 1: a\n- [ ] s\n```md\n```sh\nx\n```\n```sh\ny\n```\n```\n## Task 2: b\n- [ ] s\n```\nz\n```',
      '1 2',
    ],
  ])('%s are read, and can be ticked', (_, text, wanted) => {
    const items = wanted.split(' ').filter(Boolean);
    const ids = items.map((item) => item.replace('✓', ''));
    expect(summary(text, 'tasks.md')).toEqual(items);
    const open = summary(tickItems('tasks.md', text, ids), 'tasks.md').filter((item) => !item.endsWith('✓'));
    expect(open).toEqual([]);
  });

  test.each([
    ['tasks', 'passes', true, false],
    ['userStories', 'status', 'done', 'pending'],
  ])('%s that keep their state in `%s` are read and ticked there', (list, key, done, open) => {
    const file = (...states) =>
      JSON.stringify({ [list]: states.map((state, id) => ({ id, title: 'a', [key]: state })) });
    expect(summary(file(done, open))).toEqual(['0✓', '1']);
    expect(tickItems('list', file(done, open), ['1'])).toBe(file(done, done));
  });

  test('what is open and will not be run is named', () => {
    const leftOut = (format) => readSource('list', SAMPLES[format].text).leftOut.join('\n');
    expect(leftOut('taskmaster')).toMatch(/^2 items cancelled.*tagged glazes.*jq '.\["glazes"\]'/s);
    expect(leftOut('spec-kit')).toBe('1 open checkbox outside any task, from line 14: Every story has a test');
    expect(leftOut('ralphex')).toMatch(/^2 open checkboxes outside any task, from line 3/);
    expect(['kiro', 'checklist', 'spec'].map(leftOut)).toEqual(['', '', '']);
  });

  test.each(['    ', '\t'])('a list indented by %j below a heading is read and ticked', (indent) => {
    const text = `# One\r\n\r\n- [x] a\r\n\r\n# Two\r\n\r\n${indent}- [ ] b\r\n\r\n${indent}- [ ] c\r\n`;
    expect(summary(text)).toEqual(['a✓', 'b', 'c']);
    expect(tickItems('list.md', text, ['c'])).toBe(text.replace('[ ] c', '[x] c'));
    expect(summary(`# Fees\n\n${indent}- AC-1 a\n${indent}- AC-2 b\n`)).toEqual(['AC-1', 'AC-2']);
  });

  test('an indented sample after a sentence is no item, and is named', () => {
    expect(readSource('list.md', '- [ ] a\n\nWrite them like this:\n\n    - [ ] Sample\n')).toMatchObject({
      items: [{ id: 'a' }],
      leftOut: ['1 open checkbox indented as code, from line 5: Sample'],
    });
  });

  test('a list whose tasks are all deferred is finished, and an empty one is not', () => {
    const isFinished = (tasks) => isFinishedList(readSource('tasks.json', JSON.stringify({ master: { tasks } })));
    expect([isFinished([{ id: 1, title: 'a', status: 'deferred' }]), isFinished([])]).toEqual([true, false]);
  });

  test("a tool's own folder settles whether a numbered parent is an item", () => {
    const text = '- [ ] 1.1 a\n  - [ ] 1.1.1 b';
    expect(summary(text, '.kiro/specs/a/tasks.md')).toEqual(['1.1.1']);
    expect(summary(text, 'openspec/changes/a/tasks.md')).toEqual(['1.1', '1.1.1']);
  });

  test('ids of unnumbered items hold when an item is added above them', () => {
    const text = '- [ ] Купить глину\n- [ ] Растопить печь\n- [ ] Sweep\n';
    expect(summary(`- [ ] Новое\n${text}`).slice(1)).toEqual(summary(text));
  });

  test.each([
    ['ralphex', ['2.5'], '[ ] Cover', '[x] Cover'],
    ['kiro', ['1.2', '1.1', 'unknown'], '[-] 1.2', '[x] 1.2'],
    ['taskmaster', ['4', '2', '3'], '"in-progress"', '"done"'],
    ['taskmaster', ['6'], '"id": 6', '"status": "done",\r\n        "id": 6'],
    ['ralph-prd', ['US-002'], 'false', 'true'],
  ])('ticking %s %j changes one place', (format, ids, before, after) => {
    const text = SAVED_AS['BOM and CRLF'](SAMPLES[format].text);
    expect(tickItems('list', text, ids)).toBe(text.replace(before, after));
  });
});

test.each([
  ['a.md', '- AC-1 a\n\n- AC-1 b', /^a\.md:3: AC-1 is already used on line 1/],
  ['a.md', '- [ ] a\n\n```js\nx\n- [ ] b\n', /^a\.md:3: this code block is never closed/],
  ['a.md', '- [ ] a\n<!-- later\n- [ ] b\n', /^a\.md:2: this comment is never closed/],
  ['a.md', '- [ ] a\n<<<<<<< HEAD\n- [x] b\n=======\n- [ ] b\n>>>>>>> other\n', /^a\.md:2: a merge conflict/],
  ['a.md', '-\0 \0[\0', /not UTF-8/],
  ['a.json', '{\n"tasks": [\n{"id": 1},\n]}', /^a\.json:4: not valid JSON/],
  ['a.json', '{"tasks": [\n{"id": 1, "title": "a"},\n{"title": "b"}]}', /^a\.json:3: tasks\[1\]\.id/],
  ['a.json', '{"userStories": [{"id": 1, "title": "a",\n"passes": "no"}]}', /^a\.json:2: userStories\[0\]\.passes/],
  ['tasks.json', '{"a": {"tasks": [1]}, "b": {"tasks": [1]}}', /tags a, b all have tasks.*tasks.json > tasks-a.json/s],
  ['a.json', '{"name": "kiln"}', /neither a `tasks` list/],
  ['a.json', 'null', /neither a `tasks` list/],
  ['a.json', '', /not valid JSON/],
])('refuses %s %j', (path, text, message) => {
  expect(() => readSource(path, text)).toThrow(Refusal);
  expect(() => readSource(path, text)).toThrow(message);
});

describe('size', () => {
  test('a 2 MB spec and a list of 5,000 items are read', () => {
    expect(summary(`${`${'word '.repeat(40)}\n\n`.repeat(10_500)}- AC-1 last`)).toEqual(['AC-1']);
    expect(new Set(summary('- [ ] Same\n'.repeat(5000))).size).toBe(5000);
  });

  test('many short quotes are read in linear time', () => {
    expect(summary(`${'> # a\nb\n'.repeat(20_000)}- [ ] Last`, 'tasks.md')).toEqual(['last']);
  });

  test.each([
    ['8 MB', () => 'x'.repeat(9_000_000)],
    ['200,000 lines', () => '\n'.repeat(200_001)],
    ['20,000 items', () => repeat(20_001, (index) => `- AC-${index}\n`)],
    ['40 levels of nesting', () => `${'- '.repeat(60)}x\n- [ ] Hidden`],
  ])('past %s is refused', (limit, text) => {
    expect(() => readSource('a.md', text())).toThrow(`the limit is ${limit}`);
  });
});

describe('damaged files', () => {
  const scrap = fc.constantFrom(
    ...[
      '\n',
      '\r\n',
      '\r',
      '\t',
      '    ',
      '- ',
      '> ',
      '1. ',
      '[ ] ',
      '[x]',
      '[]',
      '[',
      '```',
      '~~',
      '**',
      '<!--',
      '-->',
    ],
    ...['---\n', '### Task 1: ', 'AC-1 ', 'T001 ', '1.1 ', '"', '{', '}', ',', '\uFEFF', '\u2028', '\u001b[1m', '🏺'],
  );
  const change = fc.tuple(fc.nat(), fc.nat(6), fc.oneof(scrap, scrap, fc.string({ maxLength: 4, unit: 'binary' })));
  const damaged = fc
    .tuple(fc.constantFrom(...Object.values(SAMPLES)), fc.array(change, { maxLength: 8 }))
    .map(([{ text }, changes]) =>
      changes.reduce(
        (all, [at, cut, added]) => all.slice(0, at % all.length) + added + all.slice((at % all.length) + cut),
        text,
      ),
    );
  const withoutTicks = (text) =>
    text
      .replaceAll(' ✅', '')
      .replace(/\[[ \t\u00a0]*[^\s\]]?[ \u00a0]*\]/gu, '[]')
      .replace(/\s*"(?:status|passes)":\s*(?:"[^"]*"|\w+),?/g, '');

  function readOrRefuse(text) {
    try {
      return readSource('list', text);
    } catch (error) {
      expect(error).toBeInstanceOf(Refusal);
      expect(error.message).toMatch(/^list[:\d]*: \S/);
      return undefined;
    }
  }

  test('give items or a refusal, and ticking changes only the ticks', async () => {
    const property = fc.property(damaged, fc.nat(255), (text, mask) => {
      const source = readOrRefuse(text);
      if (!source) return;
      const ids = source.items.map(({ id }) => id);
      expect(new Set(ids).size).toBe(ids.length);
      const chosen = ids.filter((_, index) => mask & (1 << index));
      const ticked = tickItems('list', text, chosen);
      expect(withoutTicks(ticked)).toBe(withoutTicks(text));
      expect(tickItems('list', ticked, chosen)).toBe(ticked);
      const after = readSource('list', ticked).items;
      expect(after.map(({ id }) => id)).toEqual(ids);
      // A task heading may have no step to tick, or be done through the tasks nested in it.
      if (['spec', 'ralphex', 'superpowers'].includes(source.format)) return;
      expect(after).toEqual(source.items.map((item) => ({ ...item, done: item.done || chosen.includes(item.id) })));
    });
    await fc.assert(property, { seed: 7, numRuns: 1000 });
  });
});
