import { awakeMs } from '../../host/process/clock.ts';
import { plural } from '../../host/text/text.ts';
import type { Finding } from '../findings.ts';
import type { Proof, ProvedMutant } from '../proof.ts';
import type { TestRun } from '../running/runs.ts';
import type { Part, Subject } from '../subject.ts';
import { type Candidate, findCandidates, nameOf } from './changed-code.ts';
import { type Fate, Lane, type Suite } from './trial.ts';

const LEAST_BUDGET_MS = 60_000;
/** With this many tried and none killed, chance is no longer the likely cause. */
const ENOUGH = 5;
/** Another checkout needs its own `setup`, which shorter work would not repay. */
const WORTH_A_LANE_MS = 4000;

export interface Suites {
  gate: TestRun | undefined;
  checks: Map<string, TestRun>;
  /** The test files that the change has written to. */
  written: string[] | undefined;
  /** The ids of the tests that it has added or turned green. */
  own: Set<string>;
  /** One of them fails on the base's code. */
  anyRed: boolean;
}

interface Trial {
  mutant: Candidate;
  /** Its latest record in an earlier proof. */
  earlier?: ProvedMutant;
  fate?: Fate;
  /** The whole test gate has had its chance at it. */
  confirmed?: boolean;
  /** One of the change's own tests killed it. */
  byOwn?: boolean;
}

/** Breaks the changed lines one at a time, and sees whether the tests notice. */
export async function mutate(
  subject: Subject,
  suites: Suites,
): Promise<Pick<Proof, 'mutants' | 'leftOut' | 'notes'> & { findings: Finding[] }> {
  if (subject.mutants.most === 0) return { mutants: [], leftOut: [], findings: [], notes: ['Mutants are turned off.'] };
  const { candidates, leftOut } = await findCandidates(subject);
  const trials = await recall(subject, candidates);
  await run(subject, suites, trials);

  const findings: Finding[] = [];
  const notes: string[] = [];
  for (const [part, all] of Map.groupBy(candidates, ({ part }) => part)) {
    const own = trials.filter(({ mutant }) => mutant.part === part);
    const complaint = complaintAbout(part, own, all.length, suites);
    const paths = [...new Set(all.map(({ file }) => file))];
    if (complaint) findings.push({ kind: 'weak-tests', message: complaint, since: subject.base.tree, paths });
    else if (!own.some(({ fate }) => fate?.kind === 'killed' || fate?.kind === 'no-control'))
      notes.push(`Too few mutants of ${nameOf(part)} gave an answer to tell whether its tests bite.`);
  }
  const count = (kind: Fate['kind']): number => trials.filter(({ fate }) => fate?.kind === kind).length;
  const untried = candidates.length - trials.filter(({ fate }) => fate).length;
  if (count('no-control') > 0)
    notes.push('Some mutants were not tried: the unmutated code fails its tests where mutants run, with no network.');
  if (count('void') > 0) notes.push(`${plural(count('void'), 'mutant')} did not compile, or only crashed the tests.`);
  if (untried > 0)
    notes.push(`${untried} of ${plural(candidates.length, 'mutant')} went untried, to keep the proof short.`);
  return { mutants: listed(subject, trials), leftOut, notes, findings };
}

/** The mutants to try. In a file that has not changed since an earlier proof, only its survivors are tried again. */
async function recall({ earlier, head, diff, mutants }: Subject, candidates: Candidate[]): Promise<Trial[]> {
  const changes = earlier && (await diff(earlier.head, head.tree).catch(() => undefined));
  const changed = new Set(changes?.map(({ path }) => path));
  const unclaimed = new Set(earlier?.mutants);
  const trials = candidates.map((mutant): Trial => {
    const { file, line, change } = mutant;
    const same = (other: ProvedMutant): boolean =>
      other.file === file && other.change === change && (other.line === line || changed.has(file));
    const record = unclaimed.values().find(same);
    if (record) unclaimed.delete(record);
    const stands = changes && record?.status === 'killed' && !changed.has(file);
    return {
      mutant,
      earlier: record,
      ...(stands && { fate: { kind: 'killed', by: [] }, byOwn: !record.byOlderTests }),
    };
  });
  const seenFiles = new Set(earlier?.mutants.map(({ file }) => file));
  const [known, unknown] = [trials.filter((trial) => trial.earlier), trials.filter((trial) => !trial.earlier)];
  const fresh = unknown.filter(({ mutant: { file } }) => changed.has(file) || !seenFiles.has(file));
  return [...known, ...fresh].slice(0, Math.max(mutants.most, known.length));
}

/** First each against the tests that should notice, and then the survivors against the whole gate. */
async function run(subject: Subject, { gate, checks, written, own }: Suites, trials: Trial[]): Promise<void> {
  const whole: Suite | undefined = gate && { command: gate.command, usual: gate };
  const narrowed = whole && written ? { ...whole, only: written } : whole;
  const byCheck = new Map<string, Suite>([...checks].map(([command, usual]) => [command, { command, usual }]));
  const queue = trials.flatMap((trial) => {
    const { check, task } = trial.mutant.part;
    const suite = byCheck.get(check ?? '') ?? (task === undefined ? narrowed : whole);
    return suite && !trial.fate ? { trial, suite } : [];
  });
  const [first] = queue;
  if (!first) return;
  const total = queue.length;
  let [deadline, started] = [Number.POSITIVE_INFINITY, 0];

  const work = async (lane: Lane): Promise<void> => {
    await lane.control(first.suite);
    deadline = Math.min(deadline, awakeMs() + Math.max(LEAST_BUDGET_MS, gate?.durationMs ?? 0));
    for (let next = queue.shift(); next && awakeMs() < deadline; next = queue.shift()) {
      const { trial, suite } = next;
      const { file, line } = trial.mutant;
      subject.onProgress?.(`${trial.fate ? 'survivor' : `mutant ${++started} of ${total}`}: ${file}:${line}`);
      const fate = await lane.try(trial.mutant, suite);
      const isFirst = trial.fate?.kind !== 'survived';
      trial.confirmed = fate.kind !== 'no-control' && (!whole || (suite.command === whole.command && !suite.only));
      if (!trial.fate || fate.kind !== 'no-control') trial.fate = fate;
      // A mutant that hangs would hang a test that asserts nothing, too.
      if (fate.kind === 'killed')
        trial.byOwn = fate.by.length === 0 ? isFirst && !fate.hung : fate.by.some(({ id }) => own.has(id));
      if (whole && suite !== whole && !trial.confirmed && /^(survived|no-control)$/.test(fate.kind))
        queue.push({ trial, suite: whole });
    }
  };
  const lanes = Math.min(
    subject.mutants.lanes,
    total,
    Math.ceil((total * first.suite.usual.durationMs) / WORTH_A_LANE_MS),
  );
  const ends = await Promise.allSettled(
    Array.from({ length: Math.max(lanes, 1) }, (_, index) =>
      subject.onTree(
        index === 0 ? 'used' : `mutant-${index}`,
        subject.head.tree,
        (runner) => work(new Lane(runner)),
        true,
      ),
    ),
  );
  for (const end of ends) if (end.status === 'rejected') throw end.reason;
}

function complaintAbout(part: Part, trials: Trial[], available: number, { own, anyRed }: Suites): string | undefined {
  const killed = trials.filter(({ fate }) => fate?.kind === 'killed');
  const survivors = trials.filter(({ fate }) => fate?.kind === 'survived');
  const allTried = trials.filter(({ fate }) => fate && fate.kind !== 'no-control').length === available;
  if (killed.length + survivors.length < (allTried ? 1 : ENOUGH)) return undefined;
  // With no survivor, only new tests that pass with the change and without it are in doubt.
  if (survivors.length === 0 && anyRed) return undefined;
  const mutants = `the ${plural(killed.length + survivors.length, 'mutant')} of ${nameOf(part)}`;
  const bringsTests = part.check !== undefined || (part.task === undefined && own.size > 0);
  if (
    killed.length === 0 &&
    (bringsTests || survivors.filter(({ confirmed }) => confirmed).length >= Math.min(survivors.length, ENOUGH))
  )
    return `the tests kill none of ${mutants}: they pass although the code is broken`;
  // Older tests that run through the same lines must not cover for new ones that assert nothing.
  return bringsTests && own.size > 0 && !killed.some(({ byOwn }) => byOwn)
    ? `the new tests kill none of ${mutants}`
    : undefined;
}

function listed({ earlier }: Subject, trials: Trial[]): ProvedMutant[] {
  let last = Math.max(0, ...(earlier?.mutants.map(({ id }) => Number(id.slice(1))) ?? []));
  return trials
    .toSorted(({ mutant: a }, { mutant: b }) => a.file.localeCompare(b.file) || a.line - b.line)
    .flatMap(({ mutant: { file, line, change, part }, earlier, fate, byOwn }) => {
      if (fate?.kind !== 'killed' && fate?.kind !== 'survived') return [];
      const byOlderTests = (fate.kind === 'killed' && !byOwn) || undefined;
      return { id: earlier?.id ?? `M${++last}`, file, line, change, status: fate.kind, task: part.task, byOlderTests };
    });
}
