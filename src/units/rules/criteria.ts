import type { TestRun } from '../../proof/running/runs.ts';
import type { Criterion } from '../../proof/subject.ts';
import { filesByExitCode, findMentions, testsFor } from '../../proof/suite/criteria.ts';
import type { Evidence } from '../evidence.ts';
import { testsWritten } from '../guard/frozen.ts';
import { type Plan, requirementsOf, type Task } from '../plan/plan.ts';
import { idKey } from '../source/list.ts';

/** The spec's criteria, or else those of the plan as it was frozen. The items of a list are tasks, and no criteria. */
export async function criteriaIn({ spec: { source }, freeze, planAt }: Evidence, plan: Plan): Promise<Criterion[]> {
  if (source.format !== 'spec' && source.items.length > 0) return [];
  const frozen = freeze && (await planAt(freeze.commit));
  return requirementsOf(source, frozen?.ok ? frozen.plan : plan).map(({ id, title }) => ({ id, text: title }));
}

export function coveredBy({ covers }: Task, criteria: Criterion[]): string[] {
  return criteria.map(({ id }) => id).filter((id) => covers.map(idKey).includes(idKey(id)));
}

/**
 * The task's criteria for which no test has the outcome that is due, in its check or else in the test gate. A crash can
 * hide the tests that would have followed it, so after one, none is missed.
 */
export async function criteriaWithout(
  evidence: Evidence,
  plan: Plan,
  task: Task,
  due: 'passed' | 'failed',
): Promise<string[]> {
  const { head, gates } = evidence;
  let lacking = coveredBy(task, await criteriaIn(evidence, plan));
  if (task.check === undefined || lacking.length === 0) return [];
  const written = (await testsWritten(evidence)).map(({ path }) => path);
  const found = await findMentions(evidence, head.tree, lacking, written);
  const shows = async (id: string, run: TestRun): Promise<boolean> => {
    const tests = await testsFor(id, run, found);
    if (tests.length > 0) return tests.some(({ status }) => status === due);
    if (due === 'failed' && mayHaveHidden(run)) return true;
    return run.passed === (due === 'passed') && filesByExitCode(id, run, found).length > 0;
  };
  for (const command of [task.check, gates.test]) {
    if (command === undefined || lacking.length === 0) break;
    const run = await evidence.onTree('here', head.tree, (runner) => runner.tests(command, { asBefore: true }));
    const left: string[] = [];
    for (const id of lacking) if (!(await shows(id, run))) left.push(id);
    lacking = left;
  }
  return lacking;
}

function mayHaveHidden({ results }: TestRun): boolean {
  if (results.kind !== 'named') return results.kind === 'unreadable';
  return (
    results.broken.length > 0 || results.tests.some(({ failure, file }) => failure === 'crash' && file?.endsWith('.go'))
  );
}
