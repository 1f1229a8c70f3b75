const FENCE = '```';
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** One list per format, with its items as `id`, or `id✓` when done. */
export const SAMPLES = {
  spec: {
    items: ['AC-7.1', 'AC-7.2', 'AC-7.10'],
    text: `---
owners:
  - AC-9 is no criterion here
---
# Kiln log

- **AC-7.1** Each firing is recorded.
* [x] AC-7.2: The peak is shown in °C.
- ~~AC-7.3 Firings are printed.~~

1. __AC-7.10:__ A cracked pot
   is counted.

- [ ] Ask about glazes
`,
  },
  'spec-kit': {
    items: ['T001✓', 'T002', 'T002a', 'T003✓'],
    text: `# Tasks: Kiln log

- [P] tasks touch different files

## Phase 1

- [X] T001 Create the log folder
- [ ] **T002** [P] [US1] Record a firing
- [ ] T002a Record its peak (depends on T002)
- [x] [P] T003: Show the peak

## Validation

- [ ] Every story has a test
`,
  },
  kiro: {
    items: ['1.1✓', '1.2', '2.1', '3'],
    text: `# Plan de implementación

- [ ] 1. Record firings
  - [x] 1.1 Store the date
    - _Requirements: 1.1_
  - [-] 1.2 Store the peak

- [x] 2. Report
- [ ]* 2.1 Test the report

- [ ] 3. Checkpoint
  - [ ] Run everything
`,
  },
  openspec: {
    items: ['1.1✓', '1.1.1', 'mention-it-in-the-manual', '2.1'],
    text: `## 1. Record
- [x] 1.1 Store firings
  - [ ] 1.1.1 Store the peak
- [ ] Mention it in the manual

## 2. Report
- [ ] 2.1 Print the log`,
  },
  taskmaster: {
    items: ['1✓', '2✓', '4', '6'],
    text: json({
      master: {
        tasks: [
          { id: 1, title: 'Store', subtasks: [{ id: 4, title: 'Part', status: 'pending' }], status: 'done' },
          { id: '2', title: 'Report', status: 'completed' },
          { id: 3, title: 'Print', status: 'cancelled' },
          { id: 4, title: 'Say "status": "pending"', subtasks: [{ id: 1, status: 'pending' }], status: 'in-progress' },
          { id: 5, title: 'Email', status: 'deferred' },
          { id: 6, title: 'Export 🏺' },
        ],
      },
      glazes: { tasks: [{ id: 9, title: 'Mix', status: 'pending' }] },
    }),
  },
  beads: {
    items: ['k-1✓', 'k-3', 'k-3.1'],
    text: [
      { id: 'k-1', title: 'Store', status: 'closed' },
      { id: 'k-2', title: '(deleted)', status: 'tombstone' },
      { id: 'k-3', title: 'Report 🏺', status: 'in_progress' },
      { _type: 'memory', key: 'cones', value: 'Use cone 6' },
      { id: 'k-3.1', title: 'Print' },
      { id: 'k-4', title: 'Email', status: 'deferred' },
    ]
      .map((issue) => `${JSON.stringify(issue)}\n`)
      .join(''),
  },
  'ralph-prd': {
    items: ['US-001✓', 'US-002'],
    text: json({
      project: 'Kiln',
      userStories: [
        { id: 'US-001', title: 'Store', priority: 1, passes: true },
        { id: 'US-002', title: 'Report', priority: 2, passes: false, dependsOn: ['US-001'] },
      ],
    }),
  },
  ralphex: {
    items: ['1✓', '2.5', '2a', 'Final'],
    text: `# Kiln log

- [ ] Not in any task

### Task 1: Store
- [x] Add the table

### Task 2.5: Report
- [x] Sum the firings
#### Tests
- [ ] Cover an empty log

### Task 2a: Print
- [ ] Add a command

### Task Final: Tidy up
- [ ] Remove the old log

### Task summary:
Four tasks.

## Afterwards
- [ ] Tell the potters
`,
  },
  superpowers: {
    items: ['1', '2', '3✓'],
    text: `# Kiln Log Implementation Plan

### Task 1: Write the template

- [ ] **Step 1:** Save this

${FENCE}markdown
### Task 9: A sample
- [ ] A sample step
${FENCE}sh
make log
${FENCE}
${FENCE}

### Task 2: Use it

- [ ] **Step 1:** Run

${FENCE}sh
make
${FENCE}

${FENCE}
### Task 8: Another sample
${FENCE}

### Task 3: Commit

- [x] **Step 1:** Commit
`,
  },
  checklist: {
    items: ['buy-cones', 'weigh-the-clay✓', 'buy-cones-2', 'sweep'],
    text: `# To do

- [ ] Buy cones
  * [X] Weigh the clay
- [2026-01-29] Fired the kiln
- [x](https://example.invalid) is a link
- []string is a type

<!--
- [ ] Not now
-->
<details>
1. [ ] Buy cones
2. [ ] Sweep
</details>
`,
  },
};
