import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Checkouts, discardScratchCheckouts } from '../gates/checkouts.ts';
import { Setup } from '../gates/setup.ts';
import type { Config } from '../host/config/config.ts';
import { savedRefFor } from '../host/git/worktree.ts';
import type { WorktreeManager } from '../host/git/worktree-manager.ts';
import { keepAwake } from '../host/process/awake.ts';
import type { Interrupted } from '../host/process/signals.ts';
import { oneLine } from '../host/text/text.ts';
import type { RunRules } from '../ledger/run-events.ts';
import { TestMemory } from '../proof/running/memory.ts';
import { planPath, reviewPath } from '../units/unit.ts';
import type { Branch } from './branch/branch.ts';
import { ownsWorktree, RunWorktree, removeStaleLocks } from './branch/run-worktree.ts';
import type { Call } from './decide.ts';
import { requireFacts } from './facts.ts';
import { endInFailure } from './failure.ts';
import { localLanding } from './landing/local.ts';
import { connect } from './landing/pull-request/connect.ts';
import { PullRequestLanding } from './landing/pull-request/pull-request.ts';
import { type Ended, Loop } from './loop.ts';
import { leftToShip } from './report/left-out.ts';
import { shortDiffstat } from './report/own-change.ts';
import type { RunTools } from './run.ts';
import { endLostSession } from './session/session.ts';
import { getReady } from './start/preflight.ts';
import type { StartingPoint } from './start/starting-point.ts';
import type { History } from './state/history.ts';
import type { Journal } from './state/journal.ts';
import type { Live } from './state/run-store.ts';

interface Supervision {
  journal: Journal;
  config: Config;
  rules: RunRules;
  manager: WorktreeManager;
  branch: Branch;
  call: Call;
  signal: AbortSignal;
  /** Left out where the machine has been checked already. */
  requireAgent?: () => Promise<unknown>;
  /** For a run that has not passed its pre-flight yet. */
  start?: StartingPoint;
  /** What the last supervisor was doing, if it was killed. */
  lastSeen?: Live;
}

export interface Outcome {
  history: History;
  /** Present when a signal ended the call. */
  interrupted?: Interrupted;
}

/** Enough for a usual checkout. The rest of a huge one goes during the next run, or with `cplat clean`. */
const DELETION_GRACE_MS = 2000;

/** Takes a run as far as this call can. However it ends, the ledger says so. The caller holds the run's lock. */
export async function supervise(supervision: Supervision): Promise<Outcome> {
  const { journal, manager, branch, rules, call, signal, start } = supervision;
  const { history } = journal;
  await using _ = keepAwake();
  await using cleanUp = new AsyncDisposableStack();
  manager.deletesInBackground = true;
  cleanUp.defer(() => manager.trash.close(DELETION_GRACE_MS));
  // The next call clears up again, so a failure to do it now must not hide how this one ended.
  const untidy = (err: unknown): void => journal.log.warn({ err }, 'could not clear up');
  let loop: Loop | undefined;
  try {
    if (history.checkpoints.get('land')?.landed) return await finish(supervision, { state: 'landed' });
    const github = history.options.pr
      ? await connect({ ...supervision, repository: manager.repository }, start)
      : undefined;
    const tools = await toolsFor(supervision);
    cleanUp.defer(() => tools.gates.checkouts[Symbol.asyncDispose]().catch(untidy));
    if (start) await getReady({ ...tools, branch }, start, rules);
    const run = { ...tools, ...(await requireFacts(history, branch, rules)) };
    void manager.trash.empty();
    await endLostSession(run, supervision.lastSeen);
    const landing = github ? new PullRequestLanding(run, github) : localLanding(run);
    loop = new Loop(run, landing, call, supervision.requireAgent ?? (async () => {}));
    const ended = await loop.drive();
    const head = await run.branch.head();
    const diffstat = await shortDiffstat(run, head);
    if (ended.state === 'landed' || ended.state === 'built') ended.detail = await leftToShip(run, head);
    loop.writeUnits(false);
    return await finish(supervision, { ...ended, commit: head.id, diffstat });
  } catch (error) {
    // Ctrl-C also reaches the odd git process, whose failure is then only an echo of it.
    const failure: unknown = signal.aborted ? signal.reason : error;
    if (!history.ready && !history.started.adopted) await manager.discard(history.started.worktree).catch(untidy);
    return { history, interrupted: endInFailure(journal, failure, loop) };
  }
}

export async function toolsFor({
  journal,
  config,
  rules,
  manager,
  branch,
  signal,
  start,
}: Supervision): Promise<RunTools> {
  const { history } = journal;
  let work: RunWorktree;
  if (start && !start.adopted) {
    const { worktree: path } = history.started;
    const earlier = manager.open(path);
    removeStaleLocks(manager.repository.commonDir, history, earlier);
    const ref = earlier && (await manager.remove(earlier, history.id)).savedRef;
    if (ref && ref !== savedRefFor(history.id, start.origin))
      journal.record({ type: 'saved', ref, what: "what was left in an earlier run's worktree" });
    work = new RunWorktree(await manager.createAt(path, { from: start.origin }), journal, branch);
    work.knownClean(start.origin, undefined);
  } else {
    work = await RunWorktree.reopen(manager, journal, branch);
  }
  const { repository } = manager;
  const { spec } = history.started;
  const options = { signal, timeoutMs: config.gateTimeoutMs };
  const gates = {
    commands: rules.gates,
    checkouts: new Checkouts(manager, history.id, work),
    setup: new Setup(repository.root, rules, options, (from, to) => branch.diff(from, to)),
    options,
    secrets: journal.secrets,
    report: rules.report,
    memory: new TestMemory(
      branch.objects,
      [spec.path, planPath(spec.dir), reviewPath(spec.dir)],
      join(journal.dir, 'tests'),
    ),
  };
  if (start) gates.memory.forget();
  return { config, repository, journal, work, gates, signal };
}

async function finish({ journal, manager }: Supervision, ended: Ended): Promise<Outcome> {
  const { history } = journal;
  if (ended.state === 'landed') {
    const { worktree: path } = history.started;
    const worktree = ownsWorktree(history) ? manager.open(path) : undefined;
    removeStaleLocks(manager.repository.commonDir, history, worktree);
    const removal = worktree && (await manager.remove(worktree, history.id));
    const ignored =
      removal?.removed && removal.ignored
        ? `, with files that git ignores: ${oneLine(removal.ignored.join(', '), 400)}`
        : '';
    if (removal?.savedRef)
      journal.record({
        type: 'saved',
        ref: removal.savedRef,
        what: `what was left uncommitted in the worktree${ignored}`,
      });
    // An earlier call was killed halfway through removing it.
    if (!worktree && ownsWorktree(history) && !existsSync(path)) await manager.discard(path);
    await discardScratchCheckouts(manager, history.id);
    void manager.trash.empty();
  }
  journal.record({ type: 'run.ended', ...ended });
  return { history };
}
