import { hash } from 'node:crypto';
import { plural } from '../../host/text/text.ts';
import { type Finding, flagsFrom, namesOf, shortList } from '../../proof/findings.ts';
import type { Flag, Proof } from '../../proof/proof.ts';
import type { Part, Subject } from '../../proof/subject.ts';
import { withTestSupport } from '../../proof/suite/test-support.ts';
import { baseOf, type Evidence, liveTasks } from '../evidence.ts';
import { plannedTasks, withPlannedTests } from '../guard/check-files.ts';
import { ciEditFlags } from '../guard/ci-edits.ts';
import { raiseFlags } from '../guard/flags.ts';
import { revisionsIn, withBaseChanges } from '../guard/frozen.ts';
import type { Plan } from '../plan/plan.ts';
import { reviewPath, taskUnit } from '../unit.ts';
import { coveredBy, criteriaIn } from './criteria.ts';
import { dismissals } from './review.ts';

/** The run's change, as the proof engine sees it. */
export async function subjectOf(evidence: Evidence, plan: Plan): Promise<Subject> {
  const [base, criteria] = [await baseOf(evidence), await criteriaIn(evidence, plan)];
  const parts = liveTasks(evidence, plan).map((task): Part => {
    const { id, check } = task;
    // One that was marked `unchanged` has its flag already.
    const files = evidence.flagsAt(taskUnit(id)).length > 0 ? [] : task.files;
    const sessions = evidence.sessionsOf(taskUnit(id));
    const [from, to] = [sessions[0]?.from, sessions.at(-1)?.to];
    return {
      ...{ task: id, check, files, span: from && to ? { from, to } : undefined },
      covers: check === undefined || evidence.derived.has(taskUnit(id)) ? [] : coveredBy(task, criteria),
      wasRed: base.id !== evidence.origin && evidence.everProven.has(id),
    };
  });
  return { ...evidence, base, criteria, parts, revises: await revisionsIn(evidence) };
}

/** Also counts as tests the files that are loaded for tests alone, unless a task was meant to write them. */
export async function withAllTests(evidence: Evidence): Promise<Evidence> {
  const planned = (await plannedTasks(evidence)).flatMap(({ files }) => files);
  return withTestSupport(evidence, await evidence.forkPoint(), evidence.head.id, planned);
}

/** The proof of the branch as it stands, for the review's prompt. Undefined while there is no plan to read. */
export async function currentProof(given: Evidence): Promise<Proof | undefined> {
  const reading = await given.planAt(given.head.id);
  return reading?.ok ? proveRun(await withAllTests(await withPlannedTests(given)), reading.plan) : undefined;
}

/** The engine's proof, with what only a run knows: its freeze, its plan and its review. It is stored as the latest. */
export async function proveRun(evidence: Evidence, plan: Plan): Promise<Proof> {
  const { objects, head, review, spec } = evidence;
  const proof = await engineProof(evidence, plan);
  if (proof.verdict !== 'failed') {
    const text = review.begun ? await objects.text(head.id, reviewPath(spec.dir)) : undefined;
    const reasons = dismissals(text ?? '');
    for (const mutant of proof.mutants.filter(({ id, status }) => status === 'survived' && reasons.has(id)))
      Object.assign(mutant, { status: 'dismissed', reason: reasons.get(mutant.id) });
    const findings = [...(await raiseFlags(evidence, plan)), ...unanswered(evidence, proof, text !== undefined)];
    const flags = [
      ...proof.flags,
      ...(await flagsFrom(objects.cwd, head.tree, findings)),
      ...(await ciEditFlags(evidence)),
    ];
    proof.flags = [...new Map(withNewGates(evidence, flags).map((flag) => [flag.message, flag])).values()];
    for (const { id, title } of liveTasks(evidence, plan).filter(({ check }) => check === undefined))
      proof.leftOut.push({ what: `${id} ${title}`, why: 'no check of its own' });
    proof.verdict = proof.flags.length > 0 ? 'flagged' : 'proved';
  }
  evidence.proofs.keep(proof);
  return proof;
}

/** Where the run chose its own gates, one flag that shows them says all that there is to say of them. */
function withNewGates({ gatesAreNew, gates }: Evidence, flags: Flag[]): Flag[] {
  if (!gatesAreNew) return flags;
  const named = Object.entries(gates).map(([name, command]) => `${name} \`${command}\``);
  const message = `the project had no tests, ${gates.test ? `so this run set up its own gates: ${named.join(', ')}` : 'and this run committed no test command'}`;
  const others = flags.filter(({ kind }) => kind !== 'changed-gate' && kind !== 'no-gates');
  return [{ kind: 'new-gates', message, diff: '' }, ...others];
}

/** It is worked out again only when more than the paperwork has changed. */
async function engineProof(evidence: Evidence, plan: Plan): Promise<Proof> {
  const { head, proofs } = evidence;
  const subject = await subjectOf(evidence, plan);
  const { base, criteria, parts, revises, excused } = subject;
  const key = hash(
    'sha256',
    JSON.stringify([await evidence.codeOf(head.tree), base.id, criteria, parts, revises, excused]),
  );
  const last = proofs.lastAnswer();
  const { prove, proveGates } = await import('../../proof/prove.ts');
  // The lint gate may read the paperwork too, so the gates always have their say.
  if (last?.key === key) {
    const { proof, runs } = await proveGates(subject);
    const { head: id, diffstat, gates } = proof;
    return runs.failures.length > 0 ? proof : { ...last.proof, head: id, diffstat, gates };
  }
  // The gates are the operator's, and so is what an adopted branch had done to them before the run.
  const gatesSince = (await withBaseChanges(evidence, evidence.start)).tree;
  const proof = await prove({ ...subject, gatesSince, earlier: last?.proof });
  if (proof.verdict !== 'failed') proofs.keepAnswer(key, proof);
  return proof;
}

/** What a review is there to answer for. */
function unanswered({ review }: Evidence, { mutants, revised, tests, base }: Proof, reviewed: boolean): Finding[] {
  const findings: Finding[] = [];
  const survivors = mutants.filter(({ status }) => status === 'survived');
  if (review.wanted && reviewed && survivors.length > 0) {
    const which = shortList(survivors.map(({ id, file, line, change }) => `${id} ${file}:${line} (${change})`));
    const message = `the review left ${plural(survivors.length, 'surviving mutant')} unanswered: ${which}`;
    findings.push({ kind: 'surviving-mutant', message });
  }
  if (!review.wanted && revised.length > 0) {
    const paths = revised.map(({ file }) => file);
    findings.push({
      kind: 'edited-test',
      message: `older tests were revised, and no review has seen that: ${shortList(paths)}`,
      since: base,
      paths,
    });
  }
  const skipped = tests.filter(({ before, after }) => after === 'skipped' && before !== 'passed');
  if (skipped.length > 0) {
    const paths = skipped.flatMap(({ file }) => file || []);
    findings.push({ kind: 'skipped-test', message: `new tests are skipped: ${namesOf(skipped)}`, since: base, paths });
  }
  return findings;
}
