// What must hold at the end of a run, however often its supervisor was killed. Git is asked wherever it can answer.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Rig } from '../../test/support/rig.ts';
import { notesOf, type Scenario } from './scenarios.ts';

export const OPERATORS_EDIT = { 'README.md': '# Shop\n\nHalf a sentence\n', 'scratch.txt': 'Mine\n' };

export const linesOf = (path: string) =>
  existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];

function repeatedWork(rig: Rig, { work }: Scenario) {
  const finished = new Set();
  return rig.ledger().flatMap(({ type, unit = '', commit }) => {
    if (type === 'checkpoint') finished.add(unit);
    if (type !== 'session.started') return [];
    const subject = /git commit -q -m "(.+)"/.exec(work[unit] ?? '')?.[1];
    const committed = rig
      .sh(`git log --format=%s ${commit}`)
      .split('\n')
      .includes(subject ?? '');
    return finished.has(unit) || committed || !subject ? [`${unit} got a session that it did not need`] : [];
  });
}

/** Returns the broken promises. `tree` is what the same run lands when nobody kills it. */
export function audit(rig: Rig, scenario: Scenario, tree?: string): string[] {
  const landings = rig.sh('git reflog show --format=%gs main').match(/^(?!commit)./gm) ?? [];
  const recorded = rig.ledger('checkpoint').filter(({ landed }) => landed);
  const onBase = new Set(rig.sh('git rev-list main').split('\n'));
  const everything = rig.sh('git log --all --format= --name-only');
  const status = rig.sh('git status --porcelain');
  const edits = Object.entries(OPERATORS_EDIT);
  return [
    tree && rig.sh('git rev-parse "main^{tree}"') !== tree && 'another tree landed',
    landings.length !== 1 && `the base moved ${landings.length} times`,
    recorded.length !== 1 && `${recorded.length} landings are recorded`,
    ...linesOf(join(notesOf(rig), 'commits')).map((id) => !onBase.has(id) && `commit ${id} is lost`),
    ...linesOf(join(notesOf(rig), 'drafts')).map((id) => !everything.includes(id) && `draft ${id} is lost`),
    ...edits.map(([path, text]) => readFileSync(join(rig.repo, path), 'utf8') !== text && `${path} was overwritten`),
    status !== 'M README.md\n?? scratch.txt' && `the operator's checkout shows: ${status}`,
    ...repeatedWork(rig, scenario),
    rig.ledger('session.started').length !== rig.ledger('session.ended').length && 'a session was never closed',
    // A dead process's claim on one of cplat's own locks stops nobody, and goes when that lock is next taken.
    ...rig
      .sh(
        'ls .git/worktrees 2>/dev/null; find .git -name "*.lock" ! -path ".git/cplat/*"; find ~/.local/state/cplat -mindepth 3 -maxdepth 3',
      )
      .split('\n')
      .map((path) => path && `${path} was left behind`),
  ].flatMap((problem) => problem || []);
}
