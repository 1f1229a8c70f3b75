import { joinFew } from '../../host/text/text.ts';
import { type Evidence, liveTasks } from '../evidence.ts';
import { withPlannedTests } from '../guard/check-files.ts';
import { type Plan, requirementsOf, uncovered } from '../plan/plan.ts';
import { planPath, taskIdOf } from '../unit.ts';
import type { Unmet, Verdict } from '../verdict.ts';
import { judgeRedTests } from './red-tests.ts';
import { judgeTask } from './task.ts';
import { judgeVerification } from './verification.ts';
import { unlessBlocked } from './way-out.ts';

const MOST_LISTED = 40;
const MANY_TASKS = 20;

/** Applies a unit's checkpoint rule to the committed tree. `land` is not judged here: its rule is about the base. */
export async function judge(given: Evidence, unit: string): Promise<Verdict> {
  const evidence = await withPlannedTests(given);
  const reading = await evidence.planAt(evidence.head.id);
  if (!reading) {
    const why = `${planPath(evidence.spec.dir)} is not committed. If git ignores it, add it with \`git add --force\`.`;
    return { kind: 'unmet', why, untouched: unit === 'plan' };
  }
  if (!reading.ok) return { kind: 'unmet', why: reading.problem };
  const { plan } = reading;

  if (unit === 'verification') return judgeVerification(evidence, plan);
  const taskId = taskIdOf(unit);
  if (taskId !== undefined) return judgeTask(evidence, plan, taskId);
  if (unit === 'plan') return gapIn(evidence, plan) ?? { kind: 'met', doubt: tooFinelyCut(evidence, plan) };

  // The plan is not frozen yet, so the session that writes the tests is held to the plan's rule as well.
  const verdict = (!evidence.freeze && gapIn(evidence, plan)) || (await judgeRedTests(evidence, plan));
  const tried = evidence.sessionsOf(unit).length > 0;
  return verdict.kind === 'unmet' && tried
    ? unlessBlocked(evidence, unit, liveTasks(evidence, plan), verdict)
    : verdict;
}

/** Each task costs a session. The planner may have its reasons, so it is only asked. */
function tooFinelyCut({ spec: { source } }: Evidence, plan: Plan): string | undefined {
  const open = plan.tasks.filter(({ done }) => !done);
  const singles = open.filter(({ covers }) => covers.length === 1).length;
  if (source.format === 'spec' || singles <= MANY_TASKS || singles * 2 < open.length) return undefined;
  return `The plan has ${open.length} tasks, and ${singles} of them cover a single item.
Each task costs a session. Group small, related items into one task, and commit. If each needs its own session, just stop.`;
}

function gapIn({ derived, spec: { source } }: Evidence, plan: Plan): Unmet | undefined {
  // A list can hold steps that are not for an agent. A criterion is never one.
  const elsewhere = source.format === 'spec' || source.items.length === 0 ? [] : plan.elsewhere;
  const left = derived.has('plan')
    ? []
    : uncovered({ ...plan, elsewhere }, requirementsOf(source, plan)).map(({ id }) => id);
  if (left.length === 0) return undefined;
  return { kind: 'unmet', why: `No task lists these under \`covers\`: ${joinFew(left, MOST_LISTED)}.` };
}
