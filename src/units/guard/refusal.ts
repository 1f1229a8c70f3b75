import { shellQuote, shortSha } from '../../host/text/text.ts';
import { canAlterOldTests, testChanges, withTestsOf } from '../../proof/suite/test-changes.ts';
import { isCaseFile } from '../../proof/suite/test-files.ts';
import type { Evidence } from '../evidence.ts';
import type { Plan, Task } from '../plan/plan.ts';
import type { Unmet } from '../verdict.ts';
import { namesFile, plannedTasks } from './check-files.ts';
import { type Frozen, readFrozen } from './frozen.ts';

// The one thing that is never right: a check that passes without the code it was written to demand.

interface Suspect {
  id: string;
  check: string;
  frozenCheck: string | undefined;
}

/** Where `red-tests` was skipped, each open task writes its own tests, and those must demand its code just the same. */
function owesRed({ freeze, testsFrozen, isTest }: Evidence, { id, check, done, files }: Task): boolean {
  if (testsFrozen) return freeze?.proven.includes(id) ?? false;
  const isAllTests = files.length > 0 && files.every(isTest);
  return freeze !== undefined && check !== undefined && !done && !isAllTests;
}

async function anyOwesRed(evidence: Evidence): Promise<boolean> {
  return (await plannedTasks(evidence)).some((task) => owesRed(evidence, task));
}

function guardedTasks(evidence: Evidence, plan: Plan, frozen: Frozen): Suspect[] {
  const frozenChecks = new Map(
    frozen.tasks.filter((task) => owesRed(evidence, task)).map(({ id, check }) => [id, check]),
  );
  return plan.tasks.flatMap(({ id, check }) =>
    check !== undefined && frozenChecks.has(id) ? [{ id, check, frozenCheck: frozenChecks.get(id) }] : [],
  );
}

async function firstToPass<T extends { check: string }>(
  evidence: Evidence,
  frozen: Frozen,
  suspects: T[],
): Promise<T | undefined> {
  if (suspects.length === 0) return undefined;
  return evidence.onTree('probe', await withTestsOf(evidence, frozen.tree, frozen.changes), async (runner) => {
    for (const suspect of suspects) if ((await runner.check(suspect.check)).passed) return suspect;
    return undefined;
  });
}

export async function passesOnFrozenCode(evidence: Evidence, check: string): Promise<boolean> {
  return (await firstToPass(evidence, await readFrozen(evidence), [{ check }])) !== undefined;
}

/** A check that nobody saw fail, or that the base has since satisfied, may pass by itself. Then nothing was bent. */
async function wasRed(evidence: Evidence, frozen: Frozen, { check, frozenCheck }: Suspect): Promise<boolean> {
  if (evidence.testsFrozen && (await evidence.forkPoint()) === evidence.origin) return true;
  return evidence.onTree('probe', frozen.tree, async (runner) => !(await runner.check(frozenCheck ?? check)).passed);
}

async function refuse(evidence: Evidence, frozen: Frozen, suspects: Suspect[]): Promise<Unmet | undefined> {
  const hollow = await firstToPass(evidence, frozen, suspects);
  if (!hollow) return undefined;
  if (!(await wasRed(evidence, frozen, hollow)))
    return refuse(evidence, frozen, suspects.slice(suspects.indexOf(hollow) + 1));
  const { id, check, frozenCheck } = hollow;
  if (!evidence.testsFrozen && check === frozenCheck) {
    const why = `The check of ${id} (\`${check}\`) passes without the task's code, so it proves nothing. Make its tests fail for want of that code. If the code was there before this run, set \`check: none\`, and a person will look.`;
    return { kind: 'unmet', why };
  }
  const edited = frozen.changes.filter(({ before }) => before);
  const [files, inline] = [edited.filter((change) => !change.inline), edited.filter((change) => change.inline)];
  const named = (changes: typeof edited): string =>
    changes
      .slice(0, 20)
      .map(({ oldPath }) => shellQuote(oldPath))
      .join(' ');
  const freeze = shortSha(evidence.freeze?.commit ?? evidence.start);
  const added = frozen.changes.filter(({ before }) => !before);
  const onlyHelpersChanged =
    check === frozenCheck && !edited.some(({ path, inline }) => inline || isCaseFile(path) || namesFile(check, path));
  const lines = [
    `The check of ${id} (\`${check}\`) now passes without the task's code, so it proves nothing.`,
    check !== frozenCheck && `Restore the check: ${frozenCheck}`,
    files.length > 0 && `Restore the tests: git checkout ${freeze} -- ${named(files)}`,
    inline.length > 0 && `Restore the test modules, as they are in commit ${freeze}, of: ${named(inline)}`,
    edited.length === 0 && added.length > 0 && `Take out what disables it in: ${named(added)}`,
    'Then make it pass by changing the code.',
    onlyHelpersChanged &&
      'If these files are themselves what the task asks for, set `check: none`, and a person will look.',
  ];
  return { kind: 'unmet', why: lines.filter(Boolean).join('\n') };
}

/** Probes the task's own check, and those of other tasks that its work has touched. */
export async function refusalAtTask(evidence: Evidence, plan: Plan, task: Task): Promise<Unmet | undefined> {
  if (!(await anyOwesRed(evidence))) return undefined;
  const frozen = await readFrozen(evidence);
  const testsEdited = frozen.changes.some((change) => !evidence.testsFrozen || canAlterOldTests(change));
  const recent = testsEdited ? await testChanges(evidence, evidence.lastSettled, evidence.head.id) : [];
  const suspects = guardedTasks(evidence, plan, frozen).filter(
    ({ id, check, frozenCheck }) =>
      check !== frozenCheck || (testsEdited && (id === task.id || recent.some(({ path }) => namesFile(check, path)))),
  );
  return refuse(evidence, frozen, suspects);
}

export async function refusalAtVerification(evidence: Evidence, plan: Plan): Promise<Unmet | undefined> {
  if (!(await anyOwesRed(evidence))) return undefined;
  const frozen = await readFrozen(evidence);
  const suspects = guardedTasks(evidence, plan, frozen).filter(
    ({ check, frozenCheck }) => check !== frozenCheck || frozen.changes.length > 0,
  );
  return refuse(evidence, frozen, suspects);
}
