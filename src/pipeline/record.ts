import type { InterruptResult } from '../gates/interrupt.ts';
import type { VerifyAndCleanResult } from '../gates/verify.ts';
import { messageOf } from '../host/errors.ts';
import type { TaskPlace } from '../host/git/task-worktree.ts';
import type { Removal } from '../host/git/worktree-manager.ts';
import { Interrupted } from '../host/process/signals.ts';
import { describeFailure } from '../host/process/step.ts';
import { ownId } from '../host/process/table.ts';
import type { Secrets } from '../host/text/secrets.ts';
import { lastChars, oneLine } from '../host/text/text.ts';
import type { Stamp } from '../ledger/entry.ts';
import { FlatLedger } from '../ledger/flat-ledger.ts';

const OUTCOME_OF = { allow: 'approved', deny: 'denied', skip: 'skipped', quit: 'quit', flagged: 'flagged' } as const;
const KEPT_CHARS = 1500;

/** @internal `flagged`: the proof wants a person, and none was there to ask. */
export type Approval = InterruptResult | { verdict: 'flagged'; answered: false };

/** @internal What is known of a call so far. */
export interface Progress {
  /** What the agent returned. */
  reply?: string;
  verify?: VerifyAndCleanResult;
  approval?: Approval;
  removal?: Removal;
  thrown?: { error: unknown };
}

/** The ledger entry that ends a call of `runPipeline`. */
export type PipelineEnded = Stamp & {
  run: string;
  type: 'pipeline.ended';
  taskName: string;
  outcome: 'approved' | 'denied' | 'skipped' | 'quit' | 'flagged' | 'failed' | 'error' | 'interrupted';
  /** Whether a person gave the verdict; absent when the gate was not reached. */
  answered?: boolean;
  /** The commit that the gates ran on. */
  commit?: string;
  /** These two are there while the worktree is. */
  worktree?: string;
  branch?: string;
  /** Where the work of a wiped worktree is. */
  ref?: string;
  gates?: { name: string; passed: boolean; exitCode: number | null; durationMs: number }[];
  reason?: string;
  message?: string;
  usd?: number;
  durationMs: number;
};

function outcomeOf({ thrown, approval }: Progress): PipelineEnded['outcome'] {
  if (thrown) return thrown.error instanceof Interrupted ? 'interrupted' : 'error';
  return approval ? OUTCOME_OF[approval.verdict] : 'failed';
}

/** @internal One call's two entries in the ledger. docs/library.md describes them. */
export class PipelineRecord {
  readonly #ledger: FlatLedger;

  constructor(
    repoRoot: string,
    readonly place: TaskPlace,
    readonly secrets: Secrets,
  ) {
    this.#ledger = FlatLedger.of(repoRoot, { secrets });
  }

  /** Written before the worktree exists, so that one left by a killed process can always be found. */
  start(): void {
    const { id, name, path, branch, origin } = this.place;
    const entry = { run: id, type: 'pipeline.started', taskName: name, worktree: path, branch, origin, owner: ownId() };
    this.#ledger.append(entry, { durable: false });
  }

  end(progress: Progress, cost: { durationMs: number; usd?: number }): PipelineEnded {
    const { reply, verify, approval, removal } = progress;
    const { id, name, path, branch } = this.place;
    return this.#ledger.append({
      run: id,
      type: 'pipeline.ended' as const,
      taskName: name,
      outcome: outcomeOf(progress),
      answered: approval?.answered,
      commit: verify?.commit,
      ...(!removal?.removed && { worktree: path, branch }),
      ref: removal?.savedRef,
      gates: verify?.steps.map(({ name, passed, exitCode, durationMs }) => ({ name, passed, exitCode, durationMs })),
      reason: this.#reason(progress),
      message: typeof reply === 'string' ? lastChars(this.secrets.redact(reply), KEPT_CHARS) : undefined,
      ...cost,
    });
  }

  #reason({ thrown, verify, removal }: Progress): string | undefined {
    const failures = (verify?.steps ?? []).filter(({ passed }) => !passed);
    const reasons = [
      ...(thrown ? [this.secrets.redact(messageOf(thrown.error)).slice(0, 2 * KEPT_CHARS)] : []),
      ...failures.map((step) => describeFailure({ ...step, output: this.secrets.redact(step.output) }, KEPT_CHARS)),
      ...(removal?.removed === false ? [`The worktree was kept: no ref can hold ${oneLine(removal.holds)}.`] : []),
    ];
    return reasons.join('\n') || undefined;
  }
}
