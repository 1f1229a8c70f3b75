// The runs that the crash campaign kills. Each agent is honest, and can take up a unit that was left half done.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Files } from '../../test/support/machine.ts';
import { bash } from '../../test/support/model.ts';
import type { Agent, Rig, Step } from '../../test/support/rig.ts';
import { commit, feeCode, PLAN, RUN, SPEC_DIR, shop, tick, write } from '../../test/support/shop.ts';

export interface Scenario {
  files: Files;
  uncommitted?: Files;
  /** The agent's shell script for each unit. */
  work: Record<string, string>;
  spec: string;
  drafts?: boolean;
  meanwhile?(rig: Rig, step: Step): void;
}

/** Like a coverage report, what the gate leaves behind is not ignored, and must not land. */
const GATES = 'test: touch coverage.out && node test/price.test.js';
const withoutSpec = (files: Files) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !path.startsWith(SPEC_DIR)));

function planned() {
  const { files, work } = shop({ planned: false, config: '', gates: GATES });
  return { files, work, spec: RUN };
}

function movedBase() {
  const { files, work } = shop({ tasks: 1, gates: GATES });
  const meanwhile = (rig: Rig, { unit }: Step) => {
    if (unit !== 'task:t1' || existsSync(join(rig.repo, 'NEWS.md'))) return;
    rig.sh('echo news > NEWS.md; git add NEWS.md; git commit -q -m "Add news" NEWS.md');
  };
  return { files, work, spec: RUN, meanwhile };
}

function uncommittedSpec() {
  const { files, work } = shop({
    tasks: 1,
    planned: false,
    gates: GATES,
    config: 'review: false\nsetup: touch .ready\n',
  });
  const spec = `${SPEC_DIR}/spec.md`;
  return { files: withoutSpec(files), uncommitted: { [spec]: files[spec] }, work, spec: RUN };
}

function importedList() {
  const { files } = shop({ checks: false, gates: GATES });
  const plan = 'docs/specs/todo-5c6a13/plan.md';
  const task = (n: number) =>
    `  - id: t${n}\n    title: Fee ${n}\n    covers: [add-a-fee-of-${n}]\n    check: none\n    done: false\n`;
  const done = (n: number) => feeCode(n) + tick(`t${n}`).replaceAll(PLAN, plan) + commit(`Add a fee of ${n}`);
  return {
    files: { ...withoutSpec(files), 'TODO.md': '- [ ] Add a fee of 1\n- [ ] Add a fee of 2\n' },
    work: {
      plan: write(plan, `---\ntasks:\n${task(1)}${task(2)}---`) + commit('Plan the fees'),
      'task:t1': done(1),
      'task:t2': done(2),
    },
    spec: 'TODO.md',
  };
}

/** Every session leaves a draft that it never commits. */
function agentEdits() {
  const { files, work } = shop({ gates: GATES });
  const keepOut = ([unit, script]: [string, string]) => [
    unit,
    script.replace('git add -A', 'git add -A -- . ":!drafts"'),
  ];
  return { files, work: Object.fromEntries(Object.entries(work).map(keepOut)), spec: RUN, drafts: true };
}

export const SCENARIOS: Record<string, () => Scenario> = {
  planned,
  movedBase,
  uncommittedSpec,
  importedList,
  agentEdits,
};

/** Lets the confined agent write in `notesOf(rig)`. */
export const NOTES_SETTING = 'agent:\n  sandbox:\n    write: [~/notes]\n';
export const notesOf = ({ home }: Rig) => join(home, 'notes');

/** It notes each draft and commit in the folder `notes`, where the audit finds what must not be lost. */
export function agentFor({ work, drafts }: Scenario, notes: string): Agent {
  return ({ id, unit, turn }) => {
    if (turn > 0 || !work[unit]) return undefined;
    const draft = drafts ? `mkdir -p drafts; echo ${id} > drafts/${id} && echo ${id} >> ${notes}/drafts\n` : '';
    return bash(`${draft}${work[unit]}git rev-parse HEAD >> ${notes}/commits`);
  };
}
