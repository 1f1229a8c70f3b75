import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentOutcome } from '../../agent/agent.ts';
import { runAgent } from '../../agent/run-agent.ts';
import { clearSandboxRemains, isSandboxed, prepareSandbox } from '../../agent/sandbox.ts';
import { Transcript } from '../../agent/transcript.ts';
import { requireRoom } from '../../host/files/disk.ts';
import { readText } from '../../host/files/files.ts';
import type { Commit } from '../../host/git/objects.ts';
import { tryGit } from '../../host/git/run.ts';
import { keepCommit } from '../../host/git/worktree.ts';
import { describeFailure } from '../../host/process/step.ts';
import type { Budget } from '../../ledger/run-events.ts';
import type { Plan } from '../../units/plan/plan.ts';
import { kindOf } from '../../units/unit.ts';
import type { Unmet } from '../../units/verdict.ts';
import { removeStaleLocks } from '../branch/run-worktree.ts';
import { remaining } from '../budget.ts';
import type { Run } from '../run.ts';
import type { Session } from '../state/history.ts';
import { type Judge, sessionHooks } from './hooks.ts';
import { guidanceFor, promptFor } from './prompt.ts';

interface Assignment {
  unit: string;
  head: Commit;
  plan: Plan | undefined;
  shortfall: Unmet;
  budget: Budget;
  judge: Judge;
}

/** A running session's spend goes to the ledger in steps of this size, for the case that its supervisor is killed. */
const SPEND_STEP_USD = 0.1;

/** One fresh agent session on one unit, from its prompt to its entry in the ledger. */
export async function runSession(run: Run, { unit, head, plan, shortfall, budget, judge }: Assignment): Promise<void> {
  const { journal, history, config, workplace, benches, manager } = run;
  const { worktree } = workplace;
  // A session that cannot commit would be paid for, and then blamed for it.
  for (const path of [worktree.path, journal.dir]) requireRoom(path);
  const setupFailure = await benches.setUpWorktree({ place: 'here', tree: head.tree, commit: head.id, unit });
  const why = setupFailure && !shortfall.red ? `${shortfall.why}\n${describeFailure(setupFailure)}` : undefined;
  const prompt = await promptFor(run, head, unit, plan, why ? { kind: 'unmet', why } : shortfall);
  const protectedPaths = isSandboxed(config, manager.repository, worktree)
    ? await prepareSandbox(manager.repository, worktree, history.started.base)
    : [];
  const model = history.options.model ?? config.agent.models[kindOf(unit)] ?? config.agent.model;
  const left = remaining(budget, history.spent, unit);
  const stashed = await stashEntries(run);
  const seenTrees = new Set([...history.seenTrees, ...(await run.branch.log(run.ready.origin, head)).values()]);
  run.signal.throwIfAborted();

  const session = randomUUID();
  const transcript = new Transcript(journal.store.transcriptPath(history.id, session), journal.secrets);
  const began = performance.now();
  const elapsed = (): number => Math.ceil(performance.now() - began);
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

  journal.record({ type: 'session.started', unit, session, commit: head.id, tree: head.tree, model });
  const hooks = sessionHooks(run, { unit, head, plan, seenTrees, judge });
  benches.session = { id: session, transcript, live: (activity) => onProgress({ activity }) };
  const running = runAgent({
    ...{ config, worktree, session, prompt, model, protectedPaths, hooks, transcript, onProgress },
    root: manager.repository.root,
    guidance: guidanceFor(run),
    limits: { usd: left.usd, ms: left.minutes * 60_000 },
    signal: run.signal,
  });
  onProgress({});
  const outcome = await running;
  benches.session = undefined;

  if (!hooks.sawLastOfAgent()) benches.checkouts.forgetWorktree();
  await endSession(run, history.sessions.at(-1) as Session, { ...outcome, durationMs: elapsed() }, seenTrees);
  await keepLostStashes(run, stashed);
}

/** Read from the reflog's file, which costs no process. A reftable repository has no such file. */
async function stashEntries({ manager, branch }: Run): Promise<string[]> {
  const { root, commonDir } = manager.repository;
  if (existsSync(join(commonDir, 'reftable')) && (await branch.objects.read('refs/stash')))
    return (await tryGit(root, ['rev-list', '--walk-reflogs', 'refs/stash', '--'])).stdout.match(/\w+/g) ?? [];
  return readText(join(commonDir, 'logs/refs/stash'))?.match(/(?<=^\w+ )\w+/gm) ?? [];
}

/** Worktrees share one stash. On a clean tree, an agent's `git stash; …; git stash pop` pops the operator's entry. */
async function keepLostStashes(run: Run, before: string[]): Promise<void> {
  const { manager, journal, history } = run;
  const { root } = manager.repository;
  const left = await stashEntries(run);
  for (const commit of before.filter((entry) => !left.includes(entry))) {
    const ref = await keepCommit(root, history.id, commit);
    journal.record({ type: 'saved', ref, what: 'an entry that left your stash during the session' });
  }
}

/** Closes the books on a session whose supervisor was killed. */
export async function endLostSession(
  run: Run,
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
  run: Run,
  { started }: Session,
  outcome: AgentOutcome & { durationMs: number },
  seenTrees: ReadonlySet<string>,
): Promise<void> {
  const { workplace, config, journal } = run;
  const head = (await run.branch.tip()) ?? { id: started.commit, tree: started.tree };
  const { unit, session } = started;
  const progress = !seenTrees.has(head.tree);
  journal.record({ type: 'session.ended', unit, session, commit: head.id, tree: head.tree, progress, ...outcome });
  if (isSandboxed(config, run.manager.repository, workplace.worktree))
    clearSandboxRemains(run.manager.repository, workplace.worktree, run.history.started.base);
  // Every process of the session has been ended, so a lock that is still there belongs to none.
  removeStaleLocks(run.manager.repository.commonDir, run.history, workplace.worktree);
}
