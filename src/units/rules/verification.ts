import { oneLine } from '../../host/text/text.ts';
import type { Proof } from '../../proof/proof.ts';
import { type HeadRuns, runOnHead } from '../../proof/running/head-runs.ts';
import { type Evidence, red } from '../evidence.ts';
import { refusalAtVerification } from '../guard/refusal.ts';
import type { Plan } from '../plan/plan.ts';
import { reviewPath, taskIdOf } from '../unit.ts';
import type { Unmet, Verdict } from '../verdict.ts';
import { proveRun, subjectOf, withAllTests } from './proof.ts';
import { culpritNote } from './regressions.ts';
import { reviewResult } from './review.ts';
import { isOvertaken } from './way-out.ts';

/** The flags that a review can clear by itself, with a test or a reason. */
const MENDABLE = ['surviving-mutant', 'weak-tests', 'unproved-criterion', 'unrun-test', 'no-code'];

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
  if (result === 'mixed') {
    const why = `${path} has a reservation, or more than one verdict. Mend what is wrong and leave the bare line \`**Result:** pass\` as its only verdict, or write \`**Result:** fail\`.`;
    return { kind: 'unmet', why };
  }
  if (review.wanted && !result) {
    return {
      kind: 'unmet',
      why: `${path} with the line \`**Result:** pass\` is not committed.`,
      untouched: !review.begun,
    };
  }

  const guarded = await withAllTests(evidence);
  const shortfall = (await redInFreshCheckout(evidence, plan)) ?? (await refusalAtVerification(guarded, plan));
  if (shortfall) return shortfall;
  const proof = await proveRun(guarded, plan);
  const failed = proof.gates.find(({ passed }) => !passed);
  if (proof.verdict === 'failed')
    return { kind: 'unmet', why: `${failed?.name}: \`${failed?.command}\` fails\n${failed?.output}`, red: 'failed' };
  return { kind: 'met', flags: proof.flags, doubt: doubtAbout(proof, path) };
}

/** One more request now may save the run from waiting until the morning. */
function doubtAbout({ flags, mutants }: Proof, path: string): string | undefined {
  const mendable = flags.filter(({ kind }) => MENDABLE.includes(kind));
  if (mendable.length === 0) return undefined;
  const survivors = mutants.filter(({ status }) => status === 'survived');
  return [
    `As it stands, the run cannot land until a person has looked: ${mendable.map(({ message }) => message).join('; ')}.`,
    ...survivors.map(({ id, file, line, change }) => `${id} survives at ${file}:${line}: ${change}`),
    `Add the tests that are missing, or dismiss a mutant with a line \`- <id>: <reason>\` in ${path}, and commit. If neither is right, just stop.`,
  ].join('\n');
}

export async function proveInFreshCheckout(evidence: Evidence, plan: Plan): Promise<HeadRuns> {
  return runOnHead(await subjectOf(evidence, plan));
}

export async function redInFreshCheckout(
  evidence: Evidence,
  plan: Plan,
  lead = 'This fails',
): Promise<Unmet | undefined> {
  const { failures, gate } = await proveInFreshCheckout(evidence, plan);
  if (failures.length === 0) return undefined;
  const excusal =
    gate && failures.includes(gate) && evidence.excused.includes('test')
      ? ' --allow-red excuses only the tests that failed on the base.'
      : '';
  const notes = excusal + skippedNote(evidence) + (await culpritNote(evidence, plan, gate));
  return red(failures, `${lead} in a fresh checkout of the branch, which has no uncommitted or ignored files.${notes}`);
}

/** cplat takes out a skipped task's tests only where they have a file to themselves. */
export function skippedNote({ skipped }: Evidence): string {
  const ids = [...skipped].flatMap((unit) => taskIdOf(unit) ?? []);
  return ids.length > 0 ? ` The operator skipped ${ids.join(', ')}: if a test for that is what fails, remove it.` : '';
}
