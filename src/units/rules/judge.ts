import type { Evidence } from '../evidence.js';
import { uncovered } from '../plan/plan.js';
import { planPath, taskIdOf } from '../unit.js';
import type { Verdict } from '../verdict.js';
import { judgeRedTests } from './red-tests.js';
import { judgeTask } from './task.js';
import { judgeVerification } from './verification.js';

const MOST_LISTED = 40;

/** Applies a unit's checkpoint rule to the committed tree. `land` is not judged here: its rule is about the base. */
export async function judge(evidence: Evidence, unit: string): Promise<Verdict> {
  const reading = await evidence.planAt(evidence.head.id);
  if (!reading)
    return { kind: 'unmet', why: `${planPath(evidence.spec.dir)} is not committed.`, untouched: unit === 'plan' };
  if (!reading.ok) return { kind: 'unmet', why: reading.problem };
  const { plan } = reading;

  if (unit === 'red-tests') return judgeRedTests(evidence, plan);
  if (unit === 'verification') return judgeVerification(evidence, plan);
  const taskId = taskIdOf(unit);
  if (taskId !== undefined) return judgeTask(evidence, plan, taskId);

  const left = evidence.derived.has('plan') ? [] : uncovered(plan, evidence.spec.source.items).map(({ id }) => id);
  if (left.length === 0) return { kind: 'met' };
  const more = left.length > MOST_LISTED ? ` and ${left.length - MOST_LISTED} more` : '';
  return {
    kind: 'unmet',
    why: `No task lists these under \`covers\`: ${left.slice(0, MOST_LISTED).join(', ')}${more}.`,
  };
}
