import { decode } from '../../host/files/files.ts';
import type { Commit } from '../../host/git/objects.ts';
import type { Secrets } from '../../host/text/secrets.ts';
import { type Report, type RunDetails, redacted } from '../../proof/report/report.ts';
import { storedProof } from '../../proof/stored.ts';
import { liveTasks } from '../../units/evidence.ts';
import { type Plan, requirementsOf } from '../../units/plan/plan.ts';
import { idKey } from '../../units/source/list.ts';
import { reviewPath, taskUnit } from '../../units/unit.ts';
import type { Branch } from '../branch/branch.ts';
import { gatesAt } from '../branch/gates-at.ts';
import { flagsOf } from '../decide.ts';
import { factsOf } from '../facts.ts';
import { currentPlan, type RunFacts } from '../run.ts';
import type { History } from '../state/history.ts';
import { leftOutOf } from './left-out.ts';
import { ownChange } from './own-change.ts';
import { timelineOf } from './timeline.ts';

/** An approval is for the commit at which the run waits, and a landed run's branch may have moved on or gone. */
async function headOf({ ended, lastCommit }: History, branch: Branch): Promise<Commit | undefined> {
  const settled = ended?.state === 'waiting' || ended?.state === 'landed';
  const tip = settled ? undefined : await branch.tip();
  const recorded = ended?.commit ?? lastCommit;
  return tip ?? (recorded === undefined ? undefined : branch.objects.commit(recorded));
}

/** The review that this run wrote, and not one that the base held already. */
async function reviewOf({ history, branch, ready }: RunFacts, head: Commit): Promise<string | undefined> {
  const path = reviewPath(history.started.spec.dir);
  const review = await branch.objects.file(history.checkpoints.get('verification')?.commit ?? head.id, path);
  const earlier = await branch.objects.file(ready.origin, path);
  return review && review.id !== earlier?.id ? decode(review.bytes) : undefined;
}

/** Each gate's last result on the tree that was verified, or on the head of an unfinished run. */
function gatesOf(facts: RunFacts, head: Commit): RunDetails['gates'] {
  const { history } = facts;
  const tree = history.checkpoints.get('verification')?.tree ?? head.tree;
  return Object.entries(gatesAt(facts, tree)).flatMap(([name, command]) => {
    const last = history.gates.findLast((gate) => gate.tree === tree && gate.command === command);
    return last ? { name, command, passed: last.passed } : [];
  });
}

function criteriaOf({ history, source }: RunFacts, plan: Plan | undefined): RunDetails['criteria'] {
  const tasks = (plan ? liveTasks(history, plan) : []).map((task) => ({
    ...task,
    done: history.checkpoints.has(taskUnit(task.id)),
  }));
  return requirementsOf(source, plan)
    .filter(({ done }) => !done)
    .map(({ id, title }) => ({
      id,
      text: title,
      tasks: tasks.filter(({ covers }) => covers.map(idKey).includes(idKey(id))),
    }));
}

/** Reads only the ledger, git and the run's folder `dir`, so it serves a run in any state, with or without a supervisor. */
export async function reportOf(history: History, branch: Branch, secrets: Secrets, dir: string): Promise<Report> {
  const { started, ended, escalation, checkpoints } = history;
  const facts = await factsOf(history, branch);
  const head = facts && (await headOf(history, branch));
  const plan = facts && head && (await currentPlan(facts, head));
  const stop = ended?.state === 'escalated' ? [escalation?.reason, escalation?.detail] : [];
  const flaky = new Set(history.gates.filter(({ flaky }) => flaky).map(({ command }) => command));
  const run: RunDetails = {
    verified: checkpoints.has('verification'),
    problem: [...stop, ended?.state !== 'landed' && ended?.detail].filter(Boolean).join('\n'),
    flags: flagsOf(history),
    gates: [],
    criteria: [],
    notes: [...flaky].map((command) => `Flaky, and passed only on a second try: ${command}`),
    leftOut: [],
    unchecked: (plan ? liveTasks(history, plan) : [])
      .filter(({ check }) => !check)
      .map(({ id, title }) => `${id} ${title}`),
    timeline: timelineOf(history, plan),
  };
  const report: Report = { title: `${started.branch} → ${started.base}`, run };
  if (facts && head) {
    report.change = await ownChange(facts, head);
    const proof = storedProof(dir);
    // One of an earlier commit would vouch for code that it has not seen.
    if (proof && [head.id, checkpoints.get('verification')?.commit].includes(proof.head)) report.proof = proof;
    run.gates = gatesOf(facts, head);
    run.criteria = criteriaOf(facts, plan);
    run.review = await reviewOf(facts, head);
    run.leftOut = await leftOutOf(facts, head, plan);
  } else if (history.ready) run.notes.push("The run's commits are no longer in this repository.");
  return redacted(report, secrets);
}
