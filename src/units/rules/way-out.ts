import { type Evidence, taskAt } from '../evidence.ts';
import type { Task } from '../plan/plan.ts';
import { planPath, taskUnit } from '../unit.ts';
import type { Unmet, Verdict } from '../verdict.ts';

/** After `resume`, the reason for giving up is still committed. A session that got on with the work has overtaken it. */
export async function isOvertaken(
  evidence: Evidence,
  unit: string,
  reasonAt: (commit: string) => Promise<string | undefined>,
): Promise<boolean> {
  const last = evidence.sessionsOf(unit).at(-1);
  if (!last || (await reasonAt(last.from)) !== (await reasonAt(evidence.head.id))) return false;
  return (await evidence.diff(last.from, last.to)).length > 0;
}

/** The verdict on a unit that has fallen short, where one of its tasks may say `blocked`. */
export async function unlessBlocked(evidence: Evidence, unit: string, tasks: Task[], unmet: Unmet): Promise<Verdict> {
  let { why } = unmet;
  for (const { id, blocked } of tasks.filter((task) => task.blocked)) {
    const verdict = await standingBlock(evidence, unit, id, blocked);
    if (verdict) return verdict;
    why += `\nThe \`blocked\` of ${id} in ${planPath(evidence.spec.dir)} is from an earlier try. Remove it, or reword it if it still holds.`;
  }
  return { ...unmet, why };
}

/** An agent may tick a task and say in the same breath that it could not do it. Only a later tick outranks that. */
export async function blockedThoughTicked(evidence: Evidence, { id, blocked }: Task): Promise<Verdict | undefined> {
  if (!blocked) return undefined;
  for (const commit of (await evidence.commits()).reverse()) {
    const earlier = await taskAt(evidence, commit, id);
    if (earlier?.blocked !== blocked) break;
    if (!earlier.done) return undefined;
  }
  return standingBlock(evidence, taskUnit(id), id, blocked);
}

async function standingBlock(evidence: Evidence, unit: string, id: string, why?: string): Promise<Verdict | undefined> {
  const overtaken = await isOvertaken(evidence, unit, async (commit) => (await taskAt(evidence, commit, id))?.blocked);
  return overtaken ? undefined : { kind: 'blocked', why: `${taskUnit(id)} is blocked: ${why}` };
}
