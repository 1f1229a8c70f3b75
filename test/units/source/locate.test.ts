import { execFileSync } from 'node:child_process';
import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Refusal } from '../../../src/host/errors.ts';
import { locateSpec } from '../../../src/units/source/locate.ts';
import { readSource } from '../../../src/units/source/source.ts';
import { scratchMachine, writeFiles } from '../../support/machine.ts';

const PLAN = '---\ntasks:\n  - { id: t1, title: One }\n---\n';
const FILES = {
  'README.md': '# Kiln',
  'PRD.md': '- [ ] a',
  'design.md': 'About something else',
  'kiln/log.js': '',
  'my plans/todo.md': '- [ ] a',
  'docs/specs/007-kiln/spec.md': '- AC-1 a',
  'docs/specs/007-kiln/plan.md': PLAN,
  'docs/specs/007-kiln/notes/cones.md': 'Cones',
  'docs/specs/008-glaze/spec.md': '- AC-1 a',
  'docs/specs/009-glaze/spec.md': '- AC-1 a',
  'specs/004-wheel/tasks.md': '- [ ] T001 a',
  'specs/004-wheel/spec.md': 'Wheel',
  'specs/004-wheel/plan.md': 'Their plan',
  'specs/004-wheel/contracts/api.yaml': 'a: 1',
  'specs/004-wheel/photo.png': '',
};

function project(files = {}) {
  const machine = scratchMachine();
  onTestFinished(machine.remove);
  const root = join(machine.root, 'café repo');
  writeFiles(root, { ...FILES, ...files });
  return { root, machine, locate: (argument, cwd = '.') => locateSpec(argument, { root, cwd: join(root, cwd) }) };
}

describe('a spec under docs/specs', () => {
  test.each([
    '007-kiln',
    '007',
    '7',
    'kiln',
    'Kiln',
    'docs/specs/007-kiln/',
    'docs/specs/007-kiln/spec.md',
    'docs/specs/007-kiln/plan.md',
  ])('is named by %s, from any folder', (argument) => {
    const { locate } = project();
    expect(locate(argument)).toEqual({
      id: '007-kiln',
      dir: 'docs/specs/007-kiln',
      path: 'docs/specs/007-kiln/spec.md',
      siblings: ['docs/specs/007-kiln/notes/cones.md', 'docs/specs/007-kiln/plan.md'],
      content: Buffer.from('- AC-1 a'),
      parts: [{ path: 'docs/specs/007-kiln/spec.md' }],
    });
    expect(locate(argument, 'kiln')).toEqual(locate(argument));
  });

  test('keeps its folder when the name cannot be a branch', () => {
    const { locate } = project({ 'docs/specs/010 a..b/spec.md': 'a' });
    expect(locate('10')).toMatchObject({ id: expect.stringMatching(/^010-a-\w{6}$/), dir: 'docs/specs/010 a..b' });
  });

  test('may be a single file, also once its plan is there', () => {
    const { locate } = project({ 'docs/specs/011-clay.md': 'a', 'docs/specs/011-clay/plan.md': PLAN });
    expect(locate('11')).toMatchObject({ id: '011-clay', path: 'docs/specs/011-clay.md', dir: 'docs/specs/011-clay' });
  });

  test('is found through a link to the repository', () => {
    const { root, machine } = project();
    const link = join(machine.root, 'link');
    symlinkSync(root, link);
    expect(locateSpec('7', { root: link, cwd: link }).path).toBe('docs/specs/007-kiln/spec.md');
  });
});

describe('an imported list', () => {
  test('is named by its folder, and brings its documents', () => {
    expect(project().locate('../specs/004-wheel', 'kiln')).toMatchObject({
      id: '004-wheel',
      path: 'specs/004-wheel/tasks.md',
      dir: 'docs/specs/004-wheel',
      siblings: ['specs/004-wheel/plan.md', 'specs/004-wheel/spec.md', 'specs/004-wheel/contracts/api.yaml'],
    });
  });

  test('at the top brings no other file', () => {
    expect(project().locate('PRD.md').siblings).toEqual([]);
  });

  test('has an id of its own that git takes, before and after its plan is written', () => {
    const paths = [
      ...['a/prd.json', 'b/prd.json', 'b/a/prd.json', 'a-b/todo.md', 'a/b/todo.md', 'план.md', 'список.md', '-x.lock'],
      ...['.taskmaster/tasks/tasks.json', '.kiro/specs/a/tasks.md', 'openspec/changes/a/tasks.md'],
      ...['specs/007-kiln/tasks.md', 'docs/specs/007-kiln/tasks.md', 'docs/specs/007-kiln/spec.md'],
    ];
    const { root, machine, locate } = project(Object.fromEntries(paths.map((path) => [path, 'a'])));
    const ids = paths.map((path) => locate(path).id);
    expect(new Set(ids).size).toBe(paths.length);
    for (const id of ids) {
      execFileSync('git', ['check-ref-format', `refs/heads/feature/${id}`], { env: machine.env });
      writeFiles(root, {
        [`docs/specs/${id}/plan.md`]: PLAN,
        [`docs/specs/${id}/verification.md`]: '**Result:** pass',
      });
    }
    expect(paths.map((path) => locate(path).id)).toEqual(ids);
    expect(locate('7').id).toBe('007-kiln');
  });

  test.each([
    ['docs/specs/a/plan.md', {}],
    ['docs/specs/a/tasks.md', { 'docs/specs/a/tasks.md': 'a' }],
    ['docs/specs/a/spec.md', { 'docs/specs/a/tasks.md': 'a', 'docs/specs/a/spec.md': 'a' }],
  ])("at %s does not get its plan written over the operator's", (path, files) => {
    const location = project({ 'docs/specs/a/plan.md': '- [ ] Theirs', ...files }).locate(path);
    expect(location.path).toBe(path);
    expect(location.dir).not.toBe('docs/specs/a');
  });

  test('outside the repository gets a place for its copy', () => {
    const { machine, locate } = project();
    writeFiles(machine.home, { 'plan.md': '\uFEFF- [ ] a\r\n' });
    const { id, path, content } = locate(join(machine.home, 'plan.md'));
    expect(path).toBe(`docs/specs/${id}/imported-plan.md`);
    expect(content.toString()).toBe('\uFEFF- [ ] a\r\n');
  });
});

describe('a goal', () => {
  test('becomes a spec, and nothing is written', () => {
    const { root, locate } = project();
    const { id, path, content } = locate('Count the cracked pots');
    expect([id, path]).toEqual(['count-the-cracked-pots', 'docs/specs/count-the-cracked-pots/spec.md']);
    expect(readSource(path, content.toString())).toEqual({
      format: 'spec',
      title: 'Count the cracked pots',
      leftOut: [],
      items: [],
    });
    expect(readdirSync(join(root, 'docs/specs'))).not.toContain(id);
  });

  test.each([
    'Update README.md',
    'Add CHANGELOG.md',
    'Fix the typo in docs/guide.md',
    'kiln/log.js should round',
    '/health returns 200',
    '给报告添加总计功能',
  ])('%j is one', (goal) => {
    expect(project().locate(goal).content.toString()).toContain(goal);
  });

  test('keeps its id once its spec is there, and avoids the folder of another spec', () => {
    const { root, locate } = project({ 'docs/specs/sweep-up/spec.md': 'Something else' });
    const first = locate('Sweep up');
    expect(first.id).toMatch(/^sweep-up-\w{6}$/);
    writeFiles(root, { [first.path]: first.content });
    expect(locate('Sweep  up ')).toEqual(first);
  });

  const LONG_GOAL = 'Add a total of the cracked pots to the weekly kiln report.';
  const RELEASED_ID = 'add-a-total-of-the-cracked-pots-to-the-weekly-f28329';

  test('has a short id', () => {
    expect(project().locate(LONG_GOAL).id).toMatch(/^add-total-cracked-\w{6}$/);
  });

  test('keeps the long id of a run that version 0.1 began', () => {
    const { root } = project();
    expect(locateSpec(LONG_GOAL, { root, cwd: root, hasRun: (id) => id === RELEASED_ID }).id).toBe(RELEASED_ID);
  });

  test('keeps the long id of a spec that version 0.1 landed', () => {
    const { root, locate } = project();
    writeFiles(root, { [`docs/specs/${RELEASED_ID}/spec.md`]: locate(LONG_GOAL).content });
    expect(locate(LONG_GOAL).id).toBe(RELEASED_ID);
  });

  test('differs in id from goals with the same slug', () => {
    const long = 'Make the report '.repeat(30);
    const goals = ['Use C', 'Use C++', 'use c', 'Добавить итог', 'Удалить итог', `${long}red`, `${long}blue`];
    const { locate } = project();
    expect(new Set(goals.map((goal) => locate(goal).id)).size).toBe(goals.length);
  });

  test('of any text stays text, under a safe id', async () => {
    const { locate } = project();
    const scrap = fc.constantFrom(
      '\n- AC-1 x\n',
      '```',
      '~~a~~',
      '<!--',
      '$(id)',
      '..',
      '\u001b[2J',
      '\0',
      '---\n',
      '<<<<<<< a',
    );
    const property = fc.property(
      fc.array(fc.oneof(scrap, fc.string({ unit: 'binary' })), { maxLength: 5 }),
      (parts) => {
        const { id, path, content } = locate(`${parts.join('')} - and four more words`);
        expect(id).toMatch(/^[a-z0-9][a-z0-9-]{0,60}$/);
        expect(readSource(path, content.toString())).toMatchObject({ format: 'spec', items: [] });
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 200 });
  });
});

test.each([
  ['klin', /Did you mean:\n {2}cplat ship 007-kiln/],
  ['004', /cplat ship specs\/004-wheel/],
  ['zebra', /No spec or file matches "zebra"[\s\S]*008-glaze/],
  ['glaze', /several specs[\s\S]*008-glaze\n.*009-glaze/],
  ['007 kiln', /cplat ship 007-kiln/],
  ['specs/004-wheel/taks.md', /cplat ship specs\/004-wheel\/tasks\.md/],
  ['my plans/tood.md', /cplat ship 'my plans\/todo\.md'/],
  ['my plan.md', /No spec or file/],
  ['./no such folder', /No spec or file/],
  ['docs/specs/007 kiln', /No spec or file/],
  ['docs/specs', /has no spec\.md[\s\S]*cplat ship docs\/specs\/007-kiln/],
  [' ', /Name a spec/],
  ['empty.md', /empty\.md: the file is empty/],
  ['latin.md', /latin\.md:2: not UTF-8/],
  ['word '.repeat(5000), /up to 20,000 characters/],
])('%#: an argument in doubt is refused', (argument, message) => {
  const { locate } = project({ 'empty.md': '\n', 'latin.md': Buffer.from('# A\n- [ ] café', 'latin1') });
  expect(() => locate(argument)).toThrow(Refusal);
  expect(() => locate(argument)).toThrow(message);
});
