import { GATE_NAMES } from '../host/config/gate-names.ts';
import { describeFailure, type StepResult } from '../host/process/step.ts';
import { plural } from '../host/text/text.ts';
import { type Finding, flagsFrom, namesOf, shortList } from './findings.ts';
import { changedGates } from './gate-changes/definitions.ts';
import { hollowParts } from './mutants/changed-code.ts';
import { mutate } from './mutants/mutate.ts';
import type { Proof, ProvedTest } from './proof.ts';
import { diffstatOf, readChange } from './report/change.ts';
import type { TestResult } from './results/index.ts';
import { type HeadRuns, runOnHead } from './running/head-runs.ts';
import { passedIn, type TestRun, testsOf } from './running/runs.ts';
import type { Subject } from './subject.ts';
import { type Contrast, contrast, judgeCriteria, turnedGreen, unrunTestFiles } from './suite/new-tests.ts';
import { judgeOlderTests } from './suite/older-tests.ts';
import { changedCaseFiles, testChanges } from './suite/test-changes.ts';

/** Runs the gates and the checks, and gives the proof of a change that gets no further. */
export async function proveGates(subject: Subject): Promise<{ proof: Proof; runs: HeadRuns; all: TestRun[] }> {
  const { base, head, objects } = subject;
  const runs = await runOnHead(subject);
  const { gate, checks, onBase } = runs;
  const all = [gate ?? [], ...checks.values()].flat();
  const proof: Proof = {
    verdict: 'failed',
    evidence: all.some(({ results }) => results.kind === 'named') ? 'tests' : 'exit-code',
    base: base.id,
    head: head.id,
    diffstat: diffstatOf(await readChange(objects.cwd, base.id, head.id)),
    gates: gatesOf(subject, runs),
    flags: [],
    criteria: subject.criteria.map((criterion) => ({ ...criterion, proved: false, tests: [] })),
    ...{ tests: [], keptTests: 0, revised: [], mutants: [], leftOut: [], notes: [] },
  };
  const before = new Map(testsOf(onBase).map(({ id, status }) => [id, status]));
  const failed = testsOf(gate).filter(({ status }) => status === 'failed');
  proof.tests = failed.map((test) => rowOf(test, before.get(test.id) ?? 'absent', 'failed'));
  return { proof, runs, all };
}

/** Judges a change by running things. docs/proof.md says what it asks for. */
export async function prove(subject: Subject): Promise<Proof> {
  const { base, head, objects } = subject;
  const { proof, runs, all } = await proveGates(subject);
  const { gate, checks, onBase } = runs;
  if (runs.failures.length > 0) return proof;

  const changes = await testChanges(subject, base.tree, head.tree);
  subject.onProgress?.("the new tests, on the base's code");
  const red = gate && (await contrast(subject, changes, gate, onBase));
  const { criteria, contrasts, findings } = await judgeCriteria(subject, changes, red, checks);
  subject.onProgress?.('the older tests, as they were');
  const passedBefore = (test: TestResult): boolean => red?.outcomeBefore(test) === 'passed';
  const older = await judgeOlderTests(subject, changes, { base: onBase, head: gate, passedBefore });
  const { rows, own, kept } = tabulate([red ?? [], ...contrasts].flat(), onBase, older.heirs);
  const { unrun, passedOver } = await unrunTestFiles(subject, changes, onBase, all);
  const anyRed = rows.some(({ before, after }) => before !== 'passed' && after === 'passed');
  const mutation = await mutate(subject, { gate, checks, own, anyRed, written: changedCaseFiles(changes) });

  const since = base.tree;
  if (unrun.length > 0)
    findings.push({
      kind: 'unrun-test',
      message: `the new tests in ${shortList(unrun)} never ran`,
      since,
      paths: unrun,
    });
  findings.push(...doubtsAbout(all, runs), ...older.findings, ...(await hollowParts(subject)), ...mutation.findings);
  findings.push(
    ...(await changedGates(subject, 'a gate', Object.values(subject.gates), subject.gatesSince ?? since, head.tree)),
  );
  if (Object.keys(subject.gates).length === 0)
    findings.push({ kind: 'no-gates', message: 'the run has no gates (`gates: {}`)' });
  const stillRed = runs.excused.filter((step) => step !== gate || gate.results.kind !== 'named');
  const flags = [
    ...(await flagsFrom(objects.cwd, head.tree, findings)),
    ...stillRed.map((step) => ({
      kind: 'red-gate',
      message: `the ${step.name} gate, excused by --allow-red, is still red`,
      diff: describeFailure(step),
    })),
  ];

  const leftOut = [...mutation.leftOut];
  if (passedOver.length > 0) leftOut.push({ what: shortList(passedOver), why: 'no gate ran the new tests there' });
  const excusedTests = gate?.passed === false ? testsOf(gate).filter(({ status }) => status === 'failed') : [];
  if (excusedTests.length > 0) leftOut.push({ what: namesOf(excusedTests), why: 'red on the base too, and excused' });
  return {
    ...proof,
    verdict: flags.length > 0 ? 'flagged' : 'proved',
    ...{ flags, criteria, leftOut, tests: rows, keptTests: kept },
    ...{ revised: older.revised, mutants: mutation.mutants, notes: mutation.notes },
  };
}

/** A command that exits 0 although its report says otherwise, or says nothing. */
function doubtsAbout(runs: TestRun[], { excused }: HeadRuns): Finding[] {
  return runs.flatMap((run) => {
    if (excused.includes(run)) return [];
    if (run.results.kind === 'unreadable') return { kind: 'no-report', message: run.results.message };
    const failed = testsOf(run).filter(({ status }) => status === 'failed');
    const message = `\`${run.command}\` exits 0 although ${plural(failed.length, 'test fails', 'tests fail')}: ${namesOf(failed)}`;
    return failed.length > 0 ? { kind: 'hidden-failure', message } : [];
  });
}

function rowOf({ name, file = '' }: TestResult, before: ProvedTest['before'], after: ProvedTest['after']): ProvedTest {
  return { name, file, before, after };
}

/** The tests that the change bears on, the ids of those that it brought, and the number of the rest. */
function tabulate(contrasts: Contrast[], onBase: TestRun | undefined, heirs: Map<string, TestResult>) {
  const inherited = new Set([...heirs.values()].map(({ id }) => id));
  const rows = new Map<string, ProvedTest>();
  const [own, kept] = [new Set<string>(), new Set<string>()];
  for (const source of contrasts) {
    for (const test of testsOf(source.after)) {
      const before = source.outcomeBefore(test);
      const isNew = source.after.name === 'test' && !inherited.has(test.id);
      if (turnedGreen(source, test) || (isNew && test.status === 'passed')) own.add(test.id);
      if (isNew || before !== test.status) rows.set(test.id, rowOf(test, before, test.status));
      else if (before === 'passed') kept.add(test.id);
    }
  }
  for (const test of passedIn(onBase)) {
    const heir = heirs.get(test.id);
    if (heir?.status !== 'passed') rows.set(heir?.id ?? test.id, rowOf(test, 'passed', heir?.status ?? 'absent'));
  }
  return { rows: [...rows.values()], own, kept: kept.size };
}

/** Those that ran: nothing follows a failed `setup` or build. */
function gatesOf({ gates }: Subject, { failures, excused }: HeadRuns): Proof['gates'] {
  const failed = [...failures, ...excused];
  const row = (step: StepResult): Proof['gates'][number] => ({
    ...{ name: step.name, command: step.command, passed: false },
    output: describeFailure(step).split('\n').slice(1).join('\n') || describeFailure(step),
  });
  const stopped = failures.find(({ name }) => name === 'setup' || name === 'build');
  if (stopped) return [row(stopped)];
  const rows = GATE_NAMES.flatMap((name) => {
    const [command, step] = [gates[name], failed.find((each) => each.name === name)];
    return step ? row(step) : command === undefined ? [] : { name, command, passed: true };
  });
  return [...rows, ...failed.filter(({ name }) => name === 'check').map(row)];
}
