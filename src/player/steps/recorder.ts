// One step, or one tool call: whether it runs, and what is recorded of it.
import { type Audit, thisWorker } from '../audit.ts';
import type { JsonObject } from '../definition/format.ts';
import { isCall, isOutside, isWrite, readsWorkspace, type Step, writesWorkspace } from '../definition/step.ts';
import { contentHashOf, fingerprintOf } from '../files/fingerprint.ts';
import { hashOf } from '../hash.ts';
import { callsOf, hashesOf, type Job, type Recording, type StepResult } from '../job.ts';
import type { Stopper } from '../stopper.ts';
import type { Outcome } from './outcome.ts';
import type { Reuse, Treatment } from './reuse.ts';

/** A step that ends sooner is not worth a write to say that it runs. */
const WORTH_SHOWING_MS = 50;

/** What a job's owner, which is a worker, a run by hand or a replay, does around its steps. */
export interface Hooks {
  /** Stores the job as it is now, or stops it if that is no longer this player's to do. */
  save(): Promise<void>;
  /** The last chance to stop the job before a step that cannot be taken back. */
  beforeOutside?(): Promise<void>;
  /** Returns false to go no further. */
  afterStep?(step: Step, result: StepResult, input?: JsonObject, outcome?: Outcome): boolean;
}

interface Setting extends Hooks {
  job: Job;
  recording: Recording;
  reuse: Reuse;
  isReplay: boolean;
  workspace: string;
  stopper: Stopper;
  audit: Audit;
}

type Run = (input: JsonObject) => Promise<Outcome>;

export function changedSince([first]: string[], what: string): string {
  const cause = first
    ? `step ${first} has run again and given another result`
    : 'the workspace has been made again since';
  return `${what} on an earlier delivery, and ${cause}. To go on would mix the two, so submit a new job`;
}

/** Whether two outcomes differ in more than timings. */
function differ({ block }: Step, one: Outcome, other: Outcome): boolean {
  const steady = (it: Outcome): unknown[] =>
    'output' in it ? [block.steady?.(it.output as JsonObject) ?? it.output] : [];
  return hashOf(steady(one)) !== hashOf(steady(other));
}

/** The step's record stays as it is, so that a retry cannot repeat a write either. */
const cannotGoOn = (error: string): Outcome => ({ exitCode: null, error, endsJob: true });

export class StepRecorder {
  /** The steps and calls that ran again and gave something else, oldest first. */
  readonly changed: string[] = [];
  readonly #setting: Setting;
  #isHalted = false;
  /** The workspace's fingerprint, while nothing has run since it was taken. */
  #files: string | undefined;

  constructor(setting: Setting) {
    this.#setting = setting;
  }

  get isOver(): boolean {
    return this.#isHalted || this.#setting.stopper.reason !== undefined;
  }

  save(): Promise<void> {
    return this.#setting.save();
  }

  treatmentOf({ id }: Step): Treatment {
    return this.#setting.reuse.treatments.get(id) ?? { kind: 'run' };
  }

  /** An error if the step has already acted, which skipping it cannot undo. */
  skip(step: Step): Outcome | undefined {
    const { job, reuse, audit } = this.#setting;
    const hasActed = reuse.finished.some((it) => it.id.split('.')[0] === step.id && isOutside(it));
    if (hasActed) return cannotGoOn(changedSince(this.changed, 'it would now be skipped. It ran'));
    const result = { id: step.id, block: step.block.name, inputHash: null, outputHash: null, exitCode: null };
    audit('block.skipped', { step: step.id, block: result.block });
    this.#record(step, { ...result, durationMs: 0, skipped: true });
    job.calls &&= job.calls.filter((call) => !callsOf(job, step.id).includes(call));
    return undefined;
  }

  /** For a step that cannot start. */
  fail(step: Step, error: string): Outcome {
    const outcome = { exitCode: null, error };
    this.#record(step, this.#logEnd(step, undefined, outcome, 0), undefined, outcome);
    return outcome;
  }

  /** Calls `run`, unless the record says what it gave. */
  async play(step: Step, input: JsonObject, run: Run): Promise<Outcome> {
    const { isReplay, audit, workspace } = this.#setting;
    const treatment = this.treatmentOf(step);
    if (treatment.kind === 'run') return this.#run(step, input, run);
    if (treatment.kind === 'stuck')
      return isReplay ? { ...this.fail(step, treatment.error), endsJob: true } : cannotGoOn(treatment.error);

    const { kind, result, outcome } = treatment;
    const hasOtherInput = !isReplay && result.inputHash !== hashOf(input);
    if (hasOtherInput && kind === 'reuse' && isOutside(step))
      return cannotGoOn(changedSince(this.changed, 'its input has changed. It ran'));
    if (treatment.hasItsFiles && result.filesHash && result.filesHash !== (await contentHashOf(workspace)))
      return cannotGoOn(changedSince(this.changed, 'its input has changed: the files are not the same. It ran'));
    if (kind === 'repeat' || hasOtherInput) {
      const pin = !hasOtherInput && 'output' in outcome && step.block.pin?.(outcome.output as JsonObject);
      return this.#run(step, input, (given) => run({ ...given, ...pin }), outcome);
    }
    const { id, ...facts } = hashesOf(result);
    audit('block.reused', { step: id, ...facts });
    this.#record(step, { ...result, inputHash: hashOf(input) }, input, outcome);
    return outcome;
  }

  repliesOf({ id }: Step): NonNullable<Recording['replies']>[string] {
    const { recording } = this.#setting;
    recording.replies = { [id]: [], ...recording.replies };
    return recording.replies[id] ?? [];
  }

  /** For an agent that goes another way from here. False if one of those calls wrote something outside. */
  forgetCallsAfter(agent: Step, count: number): boolean {
    const { job, recording, reuse } = this.#setting;
    const later = new Set(
      callsOf(job, agent.id)
        .slice(count)
        .map(({ id }) => id),
    );
    if (reuse.finished.some((call) => later.has(call.id) && isWrite(call))) return false;
    job.calls &&= job.calls.filter(({ id }) => !later.has(id));
    for (const id of later) {
      reuse.treatments.delete(id);
      delete recording.steps[id];
      delete recording.errors?.[id];
    }
    return true;
  }

  async #run(step: Step, input: JsonObject, run: Run, earlier?: Outcome): Promise<Outcome> {
    const { isReplay, stopper, audit, workspace, beforeOutside } = this.#setting;
    // Where to run it again for nothing could cost time, or repeat a request.
    const isWatched = writesWorkspace(step) && step.block.runsAnything && (!step.block.own || isOutside(step));
    const filesBefore = isWatched && (this.#files ?? (await fingerprintOf(workspace)));
    const filesHash = isWrite(step) && readsWorkspace(step) ? await contentHashOf(workspace) : undefined;
    if (isOutside(step)) await beforeOutside?.();
    if (stopper.reason) return cannotGoOn('it was not started');
    if (isOutside(step)) audit('block.started', { step: step.id, block: step.block.name });
    const started = performance.now();
    let outcome = await this.#whileShown(step, () => run(input));
    const durationMs = Math.round(performance.now() - started);
    this.#files = isWatched ? await fingerprintOf(workspace) : undefined;

    // An attempt to rebuild files that fails leaves the step as finished as it was.
    const keepsRecord = earlier && !isReplay && 'error' in outcome && (stopper.reason || !isCall(step));
    if (earlier && !keepsRecord) {
      if (differ(step, earlier, outcome)) this.changed.push(step.id);
      else outcome = { ...outcome, ...earlier };
    }
    const result = this.#logEnd(step, input, outcome, durationMs);
    if (keepsRecord) return outcome;
    const leftNoFiles = (isWatched && filesBefore === this.#files) || undefined;
    this.#record(step, { ...result, leftNoFiles, usedNoHost: outcome.usedNoHost, filesHash }, input, outcome);
    if (isOutside(step)) await this.save();
    return outcome;
  }

  async #whileShown(step: Step, work: () => Promise<Outcome>): Promise<Outcome> {
    const { job, stopper } = this.#setting;
    const above = job.running;
    job.running = { step: step.id, block: step.block.name, worker: thisWorker(), since: new Date().toISOString() };
    let saving: Promise<void> | undefined;
    const timer = setTimeout(() => {
      // An unreachable queue is the heartbeat's to notice.
      saving = this.save().catch(() => {});
    }, WORTH_SHOWING_MS);
    const outcome = await work().finally(() => clearTimeout(timer));
    job.running = above;
    if (!stopper.reason) await saving;
    return outcome;
  }

  #logEnd(step: Step, input: JsonObject | undefined, outcome: Outcome, durationMs: number): StepResult {
    const { exitCode, stderr, tokens } = outcome;
    const facts = {
      block: step.block.name,
      inputHash: input ? hashOf(input) : null,
      outputHash: 'output' in outcome ? hashOf(outcome.output) : null,
      ...{ exitCode, durationMs, tokens },
    };
    const breach = 'error' in outcome ? outcome.breach : undefined;
    this.#setting.audit('block.ended', { step: step.id, ...facts, breach }, { durable: isOutside(step) });
    return { id: step.id, ...facts, worker: thisWorker(), stderr };
  }

  #record(step: Step, result: StepResult, input?: JsonObject, outcome?: Outcome): void {
    const { job, recording, stopper, afterStep } = this.#setting;
    if (isCall(step)) job.calls ??= [];
    const results = (isCall(step) && job.calls) || job.steps;
    // In place, so that the results of later steps from an earlier delivery outlive this one too.
    const index = results.findIndex(({ id }) => id === step.id);
    results[index < 0 ? results.length : index] = result;
    delete recording.steps[step.id];
    delete recording.errors?.[step.id];
    if (outcome && 'output' in outcome) recording.steps[step.id] = outcome.output;
    // A call that was cut short has not failed, and is made again.
    else if (outcome && isCall(step) && !stopper.reason)
      recording.errors = { ...recording.errors, [step.id]: outcome.error };
    if (afterStep?.(step, result, input, outcome) === false) this.#isHalted = true;
  }
}
