import { humanInterruptGate } from '../gates/interrupt.ts';
import { type VerifyCommands, type VerifyGateResult, verifyAndClean } from '../gates/verify.ts';
import { messageOf, Refusal } from '../host/errors.ts';
import { noteGenerated } from '../host/git/ignored.ts';
import { openRepository } from '../host/git/repository.ts';
import type { TaskWorktree } from '../host/git/task-worktree.ts';
import { WorktreeManager } from '../host/git/worktree-manager.ts';
import type { Grants } from '../host/sandbox/rules.ts';
import type { Sandbox } from '../host/sandbox/sandbox.ts';
import { requireSandbox } from '../host/sandbox/trial.ts';
import { Secrets } from '../host/text/secrets.ts';
import { awaitAgent, borrowSignals } from './borrow-signals.ts';
import { type Approval, type PipelineEnded, PipelineRecord, type Progress } from './record.ts';
import { requireValidSpec } from './spec.ts';
import { approvalSummary, withRepoMap } from './words.ts';

export interface PipelineSpec {
  /** Any text. The branch and the ledger entries are named after it. */
  taskName: string;
  /** The repo map is put in front of it. */
  agentPrompt: string;
  /** The worktree starts at this checkout's HEAD. */
  repoRoot: string;
  /** A program and its arguments, run with no shell: `['npm', 'run', '-s', 'build']`. */
  buildCmd: string[];
  testCmd: string[];
  lintCmd?: string[];
  /** Does the task in `cwd`. It need not commit. */
  runAgent: (cwd: string, prompt: string) => Promise<string>;
  /** Runs the three commands in the sandbox, with what else they may read, write or be told. `runAgent` is not confined. */
  sandbox?: boolean | Grants;
}

export interface PipelineResult {
  /** Null once the worktree is wiped. */
  worktreePath: string | null;
  repoMapInjected: boolean;
  verify: VerifyGateResult;
  approved: boolean;
  worktreeCleaned: boolean;
  ledgerEntry: PipelineEnded;
  durationMs: number;
}

/** Runs one task in a worktree of its own, which survives only if it is verified and approved. Never merges. */
export async function runPipeline(spec: PipelineSpec): Promise<PipelineResult> {
  requireValidSpec(spec);
  const { taskName, agentPrompt, repoRoot, buildCmd: build, lintCmd: lint, testCmd: test, runAgent } = spec;
  const grants = spec.sandbox === true ? {} : spec.sandbox;
  const sandbox = grants ? await requireSandbox(openRepository(repoRoot), grants) : undefined;
  const { entry, verify, thrown } = await borrowSignals((signal) =>
    executePipeline({
      ...{ taskName, agentPrompt, repoRoot, signal, sandbox },
      gates: { build, lint, test },
      secrets: new Secrets(),
      agent(worktree, prompt) {
        // There is no setup, so any file that git ignores may be the agent's work.
        noteGenerated(worktree, []);
        return awaitAgent(Promise.resolve(runAgent(worktree.path, prompt)), signal);
      },
      ask: (summary) => humanInterruptGate(summary, { signal }),
    }),
  ).catch((error: unknown) => {
    throw error instanceof Refusal ? new Refusal(`repoRoot: ${error.message}`) : error;
  });
  if (thrown || !verify) throw thrown?.error;
  return {
    worktreePath: entry.worktree ?? null,
    repoMapInjected: true,
    verify: { passed: verify.passed, steps: verify.steps },
    approved: entry.outcome === 'approved',
    worktreeCleaned: entry.worktree === undefined,
    ledgerEntry: entry,
    durationMs: entry.durationMs,
  };
}

/** @internal A spec, with what `cplat run` knows besides. */
interface Execution extends Pick<PipelineSpec, 'taskName' | 'agentPrompt' | 'repoRoot'> {
  from?: string;
  sandbox: Sandbox | undefined;
  onSaved?(ref: string, what: string): void;
  gates: VerifyCommands;
  gateTimeoutMs?: number;
  secrets: Secrets;
  signal: AbortSignal;
  agent(worktree: TaskWorktree, prompt: string): Promise<string>;
  ask(summary: string, work: { origin: string; commit: string }): Promise<Approval>;
  spentUsd?(): number;
}

/** @internal Once the worktree exists, a throw is an outcome like any other: it is recorded, and handed back. */
export async function executePipeline(task: Execution): Promise<Progress & { entry: PipelineEnded }> {
  const began = performance.now();
  const { repoRoot, signal } = task;
  const manager = new WorktreeManager(repoRoot);
  const place = await manager.placeFor(task.taskName, task.from);
  manager.confine(task.sandbox, { id: place.id, onSaved: task.onSaved });
  const record = new PipelineRecord(repoRoot, place, task.secrets);
  signal.throwIfAborted();
  record.start();

  const done: Progress = {};
  let worktree: TaskWorktree | undefined;
  try {
    // 1. Create the worktree.
    worktree = await manager.createTask(place);
    // 2. Put the repo map into the prompt.
    const prompt = await withRepoMap(worktree.path, task.agentPrompt);
    signal.throwIfAborted();
    // 3. The caller's agent does the task.
    done.reply = await task.agent(worktree, prompt);
    // 4. Build, lint, test. 5. A failure wipes the worktree.
    done.verify = await verifyAndClean(manager, worktree, task.gates, { signal, timeoutMs: task.gateTimeoutMs });
    done.removal = done.verify.removal;
    // 6. Ask a person.
    if (done.verify.passed)
      done.approval = await task.ask(approvalSummary(place, done.verify), { ...place, ...done.verify });
  } catch (error) {
    done.thrown = { error: signal.aborted ? signal.reason : error };
  }
  // 7. Anything but an allow wipes the worktree, unless a person has yet to answer.
  if (done.approval?.verdict !== 'allow' && done.approval?.verdict !== 'flagged')
    done.removal ??= await wipe(manager, worktree);
  // 8. Record the outcome.
  const entry = record.end(done, { durationMs: Math.round(performance.now() - began), usd: task.spentUsd?.() });
  return { ...done, entry };
}

/** A worktree whose work cannot be saved stays, and the outcome is recorded all the same. */
async function wipe(manager: WorktreeManager, worktree: TaskWorktree | undefined): Promise<Progress['removal']> {
  if (!worktree) return { removed: true, savedRef: undefined };
  return manager
    .wipe(worktree)
    .catch((error: unknown) => ({ removed: false, savedRef: undefined, holds: `its work (${messageOf(error)})` }));
}
