import { randomUUID } from 'node:crypto';
import type { AgentOutcome } from '../../agent/agent.ts';
import { runSession } from '../../agent/session.ts';
import { Transcript } from '../../agent/transcript.ts';
import { GateRunner } from '../../gates/runner.ts';
import { modelChoice } from '../../host/config/per-unit.ts';
import type { Commit } from '../../host/git/objects.ts';
import { awakeMs } from '../../host/process/clock.ts';
import { describeFailure, type StepResult } from '../../host/process/step.ts';
import type { Budget } from '../../ledger/run-events.ts';
import { kindOf } from '../../units/unit.ts';
import { removeStaleLocks } from '../branch/run-worktree.ts';
import { remaining } from '../budget.ts';
import type { Judge } from '../observe.ts';
import type { Run, RunWith } from '../run.ts';
import { gateLog } from '../state/gate-log.ts';
import type { History, Session } from '../state/history.ts';
import { briefFor } from './brief.ts';
import { sessionHooks } from './hooks.ts';
import { type Assignment, promptFor } from './prompt.ts';

/** A running session's spend goes to the ledger in steps of this size, for the case that its supervisor is killed. */
const SPEND_STEP_USD = 0.1;
const SLOW_GATES_MS = 4 * 60_000;

/** One fresh agent session on one unit, from its prompt to its entry in the ledger. */
export async function workOnUnit(run: Run, assignment: Assignment & { budget: Budget; judge: Judge }): Promise<void> {
  const { unit, head, plan, shortfall, budget, judge } = assignment;
  const { journal, history, config, work, repository, signal } = run;
  const setupFailure = await setUpWorktree(run, head, unit);
  const why = setupFailure && !shortfall.red ? `${shortfall.why}\n${describeFailure(setupFailure)}` : undefined;
  const brief = await briefFor(run, head, work.worktree.path);
  const prompt = await promptFor(run, brief, { unit, head, plan, shortfall: why ? { kind: 'unmet', why } : shortfall });
  const choice = modelChoice(config.agent, kindOf(unit), history.options.model);
  const left = remaining(budget, history.spent, unit);
  const seenTrees = new Set([...history.seenTrees, ...(await run.branch.log(run.ready.origin, head)).values()]);

  const session = randomUUID();
  const transcript = new Transcript(journal.store.transcriptPath(history.id, session), journal.secrets);
  const began = awakeMs();
  const elapsed = (): number => Math.ceil(awakeMs() - began);
  const live = { unit, session, activity: 'starting', usd: 0 };
  let recordedUsd = 0;
  const onProgress = (progress: { activity?: string; usd?: number }): void => {
    journal.show({ ...Object.assign(live, progress), durationMs: elapsed() });
    if (live.usd - recordedUsd < SPEND_STEP_USD) return;
    recordedUsd = live.usd;
    try {
      journal.record({ type: 'session.spend', unit, session, usd: live.usd, durationMs: elapsed() });
    } catch (error) {
      journal.log.warn({ err: error }, 'could not record the spend so far');
    }
  };

  const confined = work.worktree.sandbox !== undefined;
  const waiting = { id: session, transcript, show: (activity: string) => onProgress({ activity }) };
  const hooks = sessionHooks(run, { ...assignment, seenTrees, judge: (judged, at) => judge(judged, at, waiting) });
  const outcome = await runSession({
    ...{ config, repository, session, prompt, hooks, transcript, signal, onProgress },
    ...choice,
    cacheLong: outlastsCache(history),
    worktree: work.worktree,
    owner: history.id,
    guidance: brief.text,
    limits: { usd: left.usd, ms: left.minutes * 60_000 },
    onStart() {
      journal.record({
        type: 'session.started',
        unit,
        session,
        commit: head.id,
        tree: head.tree,
        model: choice.model,
        confined,
      });
      onProgress({});
    },
    onOutside(outside) {
      journal.record({ type: 'outside', unit, ...outside });
      journal.record({ type: 'saved', ref: outside.ref, what: 'your work as it was before an unconfined session' });
    },
  });
  await hooks.idle();
  if (!hooks.sawLastOfAgent()) work.forget();
  await endSession(run, history.sessions.at(-1) as Session, { ...outcome, durationMs: elapsed() }, seenTrees);
}

/** The longer cache costs more to write, so it is asked for only where one round of the gates comes near the usual. */
function outlastsCache({ gates }: History): boolean {
  const latest = new Map(gates.map(({ name, durationMs }) => [name, durationMs]));
  return latest.values().reduce((total, ms) => total + ms, 0) > SLOW_GATES_MS;
}

async function setUpWorktree(
  { gates, journal }: Pick<Run, 'gates' | 'journal'>,
  head: Commit,
  unit: string,
): Promise<StepResult | undefined> {
  await using runner = new GateRunner(gates, {
    place: 'here',
    tree: head.tree,
    commit: head.id,
    log: gateLog(journal, unit),
  });
  return await runner.setUpWorktree();
}

/** Closes the books on a session whose supervisor was killed. */
export async function endLostSession(
  run: RunWith<'config' | 'repository' | 'journal' | 'work'>,
  lastSeen: { session?: string; usd?: number; durationMs?: number } | undefined,
): Promise<void> {
  const session = run.history.sessions.at(-1);
  if (!session || session.ended) return;
  const seen = lastSeen?.session === session.started.session ? lastSeen : undefined;
  const usd = Math.max(session.usd, seen?.usd ?? 0);
  const durationMs = Math.max(session.durationMs, seen?.durationMs ?? 0);
  await endSession(run, session, { ending: 'killed', usd, durationMs }, run.history.seenTrees);
}

async function endSession(
  run: RunWith<'config' | 'repository' | 'journal' | 'work'>,
  { started }: Session,
  outcome: AgentOutcome & { durationMs: number },
  seenTrees: ReadonlySet<string>,
): Promise<void> {
  const { work, journal } = run;
  const head = (await run.branch.tip()) ?? { id: started.commit, tree: started.tree };
  const { unit, session } = started;
  const progress = !seenTrees.has(head.tree);
  journal.record({ type: 'session.ended', unit, session, commit: head.id, tree: head.tree, progress, ...outcome });
  // Every process of the session has been ended, so a lock that is still there belongs to none.
  removeStaleLocks(run.repository.commonDir, run.history, work.worktree);
}
