import { GATE_NAMES, type GateName } from '../../host/config/gate-names.ts';
import type { StepResult } from '../../host/process/step.ts';
import { describeFailure } from '../../host/process/step.ts';
import { oneLine } from '../../host/text/text.ts';
import { type Evidence, liveTasks, red } from '../evidence.ts';
import { ciEditFlags } from '../guard/ci-edits.ts';
import { raiseFlags } from '../guard/flags.ts';
import { refusalAtVerification } from '../guard/refusal.ts';
import { withTestSupport } from '../guard/test-support.ts';
import type { Plan } from '../plan/plan.ts';
import { reviewPath } from '../unit.ts';
import type { Flag, Verdict } from '../verdict.ts';
import { hasCheck } from './red-tests.ts';
import { skippedNote } from './task.ts';
import { isOvertaken } from './way-out.ts';

/** One `fail` outweighs any number of `pass` lines, such as a result for each criterion. */
function reviewResult(text: string): 'pass' | 'fail' | undefined {
  const results = [...text.matchAll(/^[^\w\n]*Result[^\w\n]+(pass|fail)(?:ed)?\b.*$/gim)];
  if (results.some(([, word]) => word?.toLowerCase() === 'fail')) return 'fail';
  return results.length > 0 ? 'pass' : undefined;
}

export async function judgeVerification(evidence: Evidence, plan: Plan): Promise<Verdict> {
  const { objects, head, review } = evidence;
  const path = reviewPath(evidence.spec.dir);
  const text = review.begun ? ((await objects.text(head.id, path)) ?? '') : '';
  const result = reviewResult(text);
  if (result === 'fail') {
    return (await isOvertaken(evidence, 'verification', (commit) => objects.text(commit, path)))
      ? {
          kind: 'unmet',
          why: `${path} says \`**Result:** fail\` from an earlier try. Write it anew, with today's result.`,
        }
      : { kind: 'blocked', why: `the review failed; ${path} says: ${oneLine(text, 400)}` };
  }
  if (review.wanted && !result) {
    return {
      kind: 'unmet',
      why: `${path} with the line \`**Result:** pass\` is not committed.`,
      untouched: !review.begun,
    };
  }

  const proof = await proveInFreshCheckout(evidence, plan);
  if (proof.failures.length > 0) {
    return red(
      proof.failures,
      `This fails in a fresh checkout of the branch, which has no uncommitted or ignored files.${skippedNote(evidence)}`,
    );
  }
  const guarded = await withTestSupport(evidence);
  const refusal = await refusalAtVerification(guarded, plan);
  if (refusal) return refusal;
  const stillRed = proof.excused.map(
    (step): Flag => ({
      kind: 'red-gate',
      message: `the ${step.name} gate, excused by --allow-red, is still red`,
      diff: describeFailure(step),
    }),
  );
  const testGateIsGreen = evidence.gates.test !== undefined && !proof.excused.some(({ name }) => name === 'test');
  const flags = await raiseFlags(guarded, plan, testGateIsGreen);
  return { kind: 'met', flags: [...flags, ...(await ciEditFlags(evidence)), ...stillRed] };
}

export function proveInFreshCheckout(
  evidence: Evidence,
  plan: Plan,
): Promise<{ failures: StepResult[]; excused: StepResult[] }> {
  const isExcused = (gate: GateName): boolean => evidence.excused.includes(gate);
  return evidence.onTree('fresh', evidence.head.tree, async (runner) => {
    const failures = await runner.gates(
      GATE_NAMES.filter((gate) => !isExcused(gate)),
      { rerun: true },
    );
    for (const { check } of liveTasks(evidence, plan).filter(hasCheck)) {
      const result = failures.length > 0 ? undefined : await runner.check(check);
      if (result && !result.passed) failures.push(result);
    }
    return {
      failures,
      excused: failures.length > 0 ? [] : await runner.gates(GATE_NAMES.filter(isExcused), { rerun: true }),
    };
  });
}
