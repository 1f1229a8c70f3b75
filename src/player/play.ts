// The player's core: one job, from pre-flight to the release of its credentials.
import { messageOf } from '../host/errors.ts';
import type { FlatLedger } from '../ledger/flat-ledger.ts';
import { auditFor } from './audit.ts';
import { checkInputs } from './definition/inputs.ts';
import type { Plan } from './definition/plan.ts';
import type { Job } from './job.ts';
import type { Policy } from './policy.ts';
import { preflight } from './preflight.ts';
import type { Queue } from './queue/queue.ts';
import { makeScratch } from './scratch.ts';
import { Invoker } from './steps/invoker.ts';
import { type Hooks, StepRecorder } from './steps/recorder.ts';
import { reuseFor } from './steps/reuse.ts';
import { type Ending, playSteps } from './steps/steps.ts';
import type { Stopper } from './stopper.ts';

/** Time to report and clean up after the last step. */
const WIND_DOWN_MS = 60_000;

export interface Player {
  policy: Policy;
  /** Undefined runs blocks with no sandbox. */
  bwrap: string | undefined;
  ledger: FlatLedger;
}

interface Playing extends Hooks {
  plan: Plan;
  /** It is brought up to date as the steps end. */
  job: Job;
  stopper: Stopper;
  /** Where the job's trail and files are kept. A replay has none. */
  queue?: Queue;
  /** For a replay, which gives the job that it repeats. */
  replayOf?: string;
  onStart?(): Promise<void>;
  /** Called while the credentials are still held. */
  report(ending: Ending): Promise<void>;
}

/** Throws a Refusal if pre-flight fails, and then no step has run. */
export async function play(playing: Playing, { policy, bwrap, ledger }: Player): Promise<void> {
  const { plan, job, stopper, queue, replayOf } = playing;
  const { contract, scope } = plan.definition;
  const audit = auditFor(job.id, ledger, queue);
  const [isReplay, ttlMs] = [Boolean(replayOf), contract.timeout + WIND_DOWN_MS];

  const recording = { steps: {}, ...job.recording, inputs: checkInputs(plan, job.recording?.inputs ?? {}) };
  job.recording = recording;
  const reuse = reuseFor(plan, job, isReplay);
  const { toRun } = reuse;
  const grant = await preflight(plan, policy, { job: job.id, toRun, isReplay, isSandboxed: Boolean(bwrap), ttlMs });
  const credentials = [...grant.values.keys()];
  await using held = new AsyncDisposableStack();
  held.defer(async () => {
    const fault = await grant.release().catch(messageOf);
    if (credentials.length > 0)
      audit(
        fault ? 'credentials.unreleased' : 'credentials.released',
        { credentials, reason: fault },
        { durable: true },
      );
  });

  const scratch = held.use(makeScratch(Date.now() + ttlMs));
  const { workspace } = scratch;
  using invoker = new Invoker({
    ...{ job: job.id, bwrap, policy, stopper, scratch, privacy: scope.privacy, credentials: grant.values },
    deadline: Date.now() + contract.timeout,
    onDenied: (step, host, reason) => audit('egress.denied', { step, host, reason }),
  });
  stopper.graceMs = contract.cancellation === 'graceful' ? contract.grace : 0;
  held.adopt(
    setTimeout(() => stopper.stop('timeout'), contract.timeout),
    clearTimeout,
  );
  const heartbeat = held.adopt(
    setInterval(() => audit('job.heartbeat'), contract.heartbeat),
    clearInterval,
  );
  // A beat says that this player holds the job, which it no longer does while a killed block winds down.
  stopper.watch({ kill: () => clearInterval(heartbeat) });
  invoker.prepare(toRun[0]);
  audit('job.started', { pipeline: plan.name, sha256: plan.sha256, sandbox: bwrap ? 'bubblewrap' : 'none', replayOf });
  if (credentials.length > 0) audit('credentials.granted', { credentials });
  await playing.onStart?.();

  if (reuse.restoresFiles && recording.files && queue) {
    const { restoreFiles } = await import('./files/kept.ts');
    const fault = await restoreFiles(workspace, queue, job.id, recording.files).catch(messageOf);
    if (fault) return await playing.report({ status: 'failed', error: `The job's files cannot be restored: ${fault}` });
  }
  const keepFiles = async (step: string): Promise<void> => {
    const kept = await import('./files/kept.ts');
    if (queue) recording.files = { step, ...(await kept.keepFiles(workspace, queue, job.id, invoker.redaction)) };
  };
  const recorder = new StepRecorder({ ...playing, recording, reuse, isReplay, workspace, audit });
  await playing.report(await playSteps({ plan, job, values: recording, invoker, recorder, stopper, audit, keepFiles }));
}
