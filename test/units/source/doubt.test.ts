import { describe, expect, test } from 'vitest';
import { isFinishedList, whyIdle } from '../../../src/units/source/idle.ts';
import { readSource, tickItems } from '../../../src/units/source/source.ts';

const summary = (text, path = 'plan.md') =>
  readSource(path, text)
    .items.map(({ id, done }) => (done ? `${id}✓` : id))
    .join(' ');
const WORK = 'Record each firing in a table, with its date and its peak.\n';

describe('a plan in prose', () => {
  test.each([
    ['ticked checks', `# Log\n## Checked already\n- [x] There is no log\n## Phase 1: Record\n${WORK}`],
    ['a closing checklist', `# Log\n## Step 1: Record\n${WORK}## Before merging\n- [ ] Lint is clean`],
    ['no other heading', `# Log\n${WORK}## Success criteria\n- [ ] The suite is green`],
    ['a label for a heading', `${WORK}\n**Done when:**\n- [x] The suite is green`],
    ['numbered checks', `# Implementation Plan\n## Approach\n${WORK}## Validation\n- [ ] 1. Lint\n- [ ] 2. Build`],
    ['numbered sections', `## 1. Record\n${WORK}## 2. Verify\n- [ ] 2.1 Lint is clean`],
    ['checks below a heading of tasks', `# Log\n## Tasks\n### Record\n${WORK}### Testing\n- [ ] Fire once`],
    ['headings in another language', `# Horno\n## Comprobado\n- [x] No hay registro\n## Diseño\n${WORK}`],
    ['no headings at all', `${WORK.repeat(10)}\n- [x] Agreed`],
    ['tasks in tags', '<task id="a">\n<name>Record</name>\n</task>\n\n## To do\n- [x] Lint is clean'],
  ])('with %s is planned from its text', (_, text) => {
    for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`, text.toLowerCase()]) {
      const source = readSource('plan.md', saved);
      expect([source.items, isFinishedList(source)]).toEqual([[], false]);
    }
  });
});

describe('a checklist stays one', () => {
  test.each([
    ['with an introduction', `# Spring\n${WORK}\n- [x] Fire\n- [ ] Glaze`, 'fire✓ glaze'],
    ['with long notes', `# Spring\n## High priority\n- [x] Fire\n## Notes\n${WORK.repeat(20)}`, 'fire✓'],
    ['below an execution checklist', `## Scope\n${WORK}## Execution checklist\n- [ ] Fire`, 'fire'],
    ['whose title is about checks', `# Input validation\n${WORK}\n- [ ] Trim\n- [ ] Count`, 'trim count'],
    ['with a section of checks', '## Kiln\n- [ ] Fire\n## Testing\n- [ ] Tap', 'fire tap'],
    ['of nothing but checks', '## Testing\n- [ ] Tap', 'tap'],
    ['with criteria in each step', `## P0: Record\n${WORK.repeat(9)}### Acceptance\n- [ ] Stored`, 'stored'],
    ['and gains the steps that have no box', `## Phase 1 Log\n${WORK}## Phase 2\n- [x] Fire`, 'phase-1-log fire✓'],
    ['unless a box stands for them', `## Phases\n- [x] Phase 1\n## Details\n### Phase 1\n${WORK}`, 'phase-1✓'],
  ])('%s', (_, text, items) => {
    expect(summary(text)).toBe(items);
    const ids = items.replaceAll('✓', '').split(' ');
    expect(summary(tickItems('plan.md', text, ids))).toBe(ids.map((id) => `${id}✓`).join(' '));
  });
});

describe('a task heading', () => {
  const second = (section) => readSource('plan.md', `## Task 1: Store\n## ${section}\n`).items[1];

  test.each([
    'Task 2: Sum ✅',
    '✅ Task 2: Sum',
    'Task 2: ✅ Sum (COMPLETED)',
    'Task 2: Sum ✔️ DONE (2026-03-01)',
    'Task 2: Sum [COMPLETE]',
    'Task 2: Sum — done',
    'Task 2: Sum\n**Status**: COMPLETE',
    'Task 2: Sum\n\n- **Owner:** me\n- **Status:** ✅ Done (in March)',
    'Task 2: Sum ✅\n- [ ] A step that nobody ticked',
  ])('%j is done', (section) => {
    expect(second(section)).toEqual({ id: '2', title: 'Sum', done: true });
  });

  test.each([
    'Task 2: Show ✅ beside fired pots',
    'Task 2: Mark a firing as done',
    'Task 2: Sum\nStatus: not complete',
    'Task 2: Sum\nStatus: done except for the peak',
    'Task 2: Sum\n```yaml\nstatus: done\n```',
    'Task 2: Sum ✅\nStatus: In progress',
    'Task 2: Sum ✅\n- [x] One step\n- [ ] Another',
  ])('%j is open, until it is ticked', (section) => {
    expect(second(section).done).toBe(false);
    expect(summary(tickItems('plan.md', `## Task 1: Store\n## ${section}\n`, ['2']))).toBe('1 2✓');
  });

  test('without steps is ticked by its status line, or by a mark', () => {
    const text = '### T001 Store\r\n**Status:** Not started\r\n\r\n### T002 Sum\r\nStatus: ask the potters\r\n';
    expect(tickItems('tasks.md', text, ['T001', 'T002'])).toBe(
      text.replace('Not started', 'Done').replace('Sum', 'Sum ✅'),
    );
  });
});

describe('a list whose work is done', () => {
  const ending = (last) => readSource('tasks.md', `- [x] T001 Fire\n- [ ] ${last}`);

  test.each(['T002 Open the PR', 'T002 [P] Commit, push and create a pull request.', 'Sweep the yard'])(
    'but for "%s" needs no session, and names it',
    (last) => {
      expect(isFinishedList(ending(last))).toBe(true);
      expect(whyIdle('tasks.md', ending(last))).toContain(last.slice(-8));
      expect(whyIdle('tasks.md', ending(last))).not.toContain('Nothing to do');
    },
  );

  test.each(['Open the PR page in a new tab', 'Create a PR template', 'Push notifications', 'Commit to disk on save'])(
    'but for "%s" is not finished',
    (title) => expect(isFinishedList(ending(`T002 ${title}`))).toBe(false),
  );
});

test('a broken line of a beads file is named', () => {
  const text = '{"id":"k-1","title":"Store"}\n\n{"id":"k-2"}\n';
  expect(() => readSource('issues.jsonl', text)).toThrow(/^issues\.jsonl:3: title/);
});
