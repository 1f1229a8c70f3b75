// The player's core: one job, from pre-flight to the release of its credentials.
import { messageOf } from '../host/errors.ts';
import { duration } from '../host/text/text.ts';
import type { FlatLedger } from '../ledger/flat-ledger.ts';
import type { JsonObject } from './definition/format.ts';
import { checkInputs } from './definition/inputs.ts';
import { misfit } from './definition/json-schema.ts';
import type { Plan, Step } from './definition/plan.ts';
import { expand, MissingValue, type Values } from './definition/references.ts';
import { hashOf } from './hash.ts';
import type { Job, StepResult } from './job.ts';
import type { Policy } from './policy.ts';
import { clear } from './preflight.ts';
import { type Course, coursesFor, isOutside } from './recorded.ts';
import { makeScratch } from './scratch.ts';
import { type Outcome, Stage } from './stage.ts';
import type { Stopper } from './stopper.ts';

/** Time to report and clean up after the last step. */
const WIND_DOWN_MS = 60_000;

export interface Player {
  policy: Policy;
  /** Undefined runs blocks with no sandbox. */
  bwrap: string | undefined;
  ledger: FlatLedger;
}

export interface Ending {
  status: 'done' | 'failed' | 'stopped';
  error?: string;
  outputs?: JsonObject;
}

interface Playing {
  plan: Plan;
  /** Its `steps` and `recording` are brought up to date as the steps end. */
  job: Job;
  stopper: Stopper;
  /** For a replay, which gives the job that it repeats. */
  replayOf?: string;
  onStart?(): Promise<void>;
  /** The last chance to stop the job before a step that cannot be taken back. */
  beforeOutside?(): Promise<void>;
  /** Resolves to false to go no further. */
  afterStep(result: StepResult, step: Step): Promise<boolean>;
  /** Called while the credentials are still held. */
  report(ending: Ending): Promise<void>;
}

type Audit = (type: string, fields?: object, durable?: boolean) => void;

function inputOf(step: Step, values: Values): { input: JsonObject } | { error: string } {
  try {
    return { input: expand(step.with, values) as JsonObject };
  } catch (error) {
    if (error instanceof MissingValue) return { error: error.message };
    throw error;
  }
}

async function playStep(
  step: Step,
  course: Course,
  values: Values,
  stage: Stage,
  next?: Step,
): Promise<[StepResult, Outcome]> {
  const started = performance.now();
  const given = course.kind === 'stuck' ? course : inputOf(step, values);
  let outcome: Outcome;
  if ('error' in given) outcome = { exitCode: null, error: given.error };
  else if (course.kind === 'feed') outcome = { exitCode: 0, output: course.output };
  else outcome = await stage.invoke(step, { ...given.input, ...('pin' in course && course.pin) }, next);
  const result = {
    id: step.id,
    block: step.block.name,
    inputHash: 'input' in given ? hashOf(given.input) : null,
    outputHash: 'output' in outcome ? hashOf(outcome.output) : null,
    exitCode: outcome.exitCode,
    durationMs: course.kind === 'feed' ? course.result.durationMs : Math.round(performance.now() - started),
  };
  return [result, outcome];
}

function outputsOf({ definition }: Plan, values: Values): Ending {
  const outputs: JsonObject = {};
  for (const [name, { from, schema }] of Object.entries(definition.outputs)) {
    try {
      outputs[name] = expand(from, values);
    } catch (error) {
      return { status: 'failed', error: `Output ${name}: ${messageOf(error)}` };
    }
    const unfit = misfit(outputs[name], schema);
    if (unfit) return { status: 'failed', error: `Output ${name} does not fit its schema: ${unfit}` };
  }
  return { status: 'done', outputs };
}

async function playSteps(
  playing: Playing,
  courses: Course[],
  values: Values,
  stage: Stage,
  audit: Audit,
): Promise<Ending> {
  const { plan, job, stopper } = playing;
  const stopped = (where: string): Ending =>
    stopper.reason === 'timeout'
      ? {
          status: 'failed',
          error: `The job ran past its timeout of ${duration(plan.definition.contract.timeout)}, ${where}.`,
        }
      : { status: 'stopped', error: `Stopped ${where}.` };

  const nextToRun = (index: number): Step | undefined =>
    courses[index]?.kind === 'run' ? plan.steps[index] : undefined;

  for (const [index, step] of plan.steps.entries()) {
    const course = courses[index] ?? { kind: 'run' };
    const goesOutside = course.kind === 'run' && isOutside(step);
    if (goesOutside) await playing.beforeOutside?.();
    if (stopper.reason) return stopped(`before step ${step.id}`);
    if (goesOutside) audit('block.started', { step: step.id, block: step.block.name });
    const [played, outcome] = await playStep(step, course, values, stage, nextToRun(index + 1));
    const result = course.kind === 'feed' && 'output' in outcome && !playing.replayOf ? course.result : played;
    const { id, ...hashes } = result;
    const facts = { ...hashes, breach: 'error' in outcome ? outcome.breach : undefined };
    audit(course.kind === 'feed' ? 'block.reused' : 'block.ended', { step: id, ...facts }, isOutside(step));
    // In place, so that the results of later steps from an earlier delivery outlive this one too.
    job.steps[index] = result;
    if ('output' in outcome) values.steps[id] = outcome.output;
    if (!(await playing.afterStep(result, step))) return stopped(`after step ${id}`);
    if ('error' in outcome) {
      return stopper.reason
        ? stopped(`in step ${id}`)
        : { status: 'failed', error: `Step ${id} (${step.block.name}) failed: ${outcome.error}` };
    }
  }
  return stopper.reason === 'cancelled' ? stopped('after the last step') : outputsOf(plan, values);
}

/** Throws a Refusal if pre-flight fails, and then no step has run. */
export async function play(playing: Playing, { policy, bwrap, ledger }: Player): Promise<void> {
  const { plan, job, stopper, replayOf } = playing;
  const { contract, scope } = plan.definition;
  const audit: Audit = (type, fields, durable = false) => ledger.append({ run: job.id, type, ...fields }, { durable });
  const lifetime = contract.timeout + WIND_DOWN_MS;

  const values = { inputs: checkInputs(plan, job.recording?.inputs ?? {}), steps: { ...job.recording?.steps } };
  const courses = coursesFor(plan.steps, job, Boolean(replayOf));
  const toRun = plan.steps.filter((_, index) => courses[index]?.kind === 'run');
  const grant = await clear(plan, policy, { job: job.id, toRun, isReplay: Boolean(replayOf), ttlMs: lifetime });
  const credentials = [...grant.values.keys()];
  let cleanUp: (() => void) | undefined;
  try {
    const scratch = makeScratch(Date.now() + lifetime);
    const stage = new Stage({
      ...{ job: job.id, bwrap, policy, stopper, scratch, privacy: scope.privacy, credentials: grant.values },
      deadline: Date.now() + contract.timeout,
      onDenied: (step, host, reason) => audit('egress.denied', { step, host, reason }),
    });
    stopper.graceMs = contract.cancellation === 'graceful' ? contract.grace : 0;
    const timer = setTimeout(() => stopper.stop('timeout'), contract.timeout);
    const heartbeat = setInterval(() => audit('job.heartbeat'), contract.heartbeat);
    // A beat says that this player holds the job, which it no longer does while a killed block winds down.
    stopper.watch({ kill: () => clearInterval(heartbeat) });
    cleanUp = () => {
      clearTimeout(timer);
      clearInterval(heartbeat);
      stage.close();
      scratch.remove();
    };
    stage.prepare(toRun[0]);
    audit('job.started', {
      pipeline: plan.name,
      sha256: plan.sha256,
      sandbox: bwrap ? 'bubblewrap' : 'none',
      replayOf,
    });
    if (credentials.length > 0) audit('credentials.granted', { credentials });
    job.recording = values;
    await playing.onStart?.();
    await playing.report(await playSteps(playing, courses, values, stage, audit));
  } finally {
    const fault = await grant.release().catch(messageOf);
    if (credentials.length > 0)
      audit(fault ? 'credentials.unreleased' : 'credentials.released', { credentials, reason: fault }, true);
    cleanUp?.();
  }
}
