// A job's steps, in order, up to its end or to an approval that nobody has given yet.
import { messageOf } from '../../host/errors.ts';
import { duration } from '../../host/text/text.ts';
import type { Audit } from '../audit.ts';
import { judge, judgeAll, referenceOf } from '../definition/conditions.ts';
import type { JsonObject } from '../definition/format.ts';
import { misfit } from '../definition/json-schema.ts';
import type { Plan } from '../definition/plan.ts';
import { asText, expand, MissingValue, type Values } from '../definition/references.ts';
import { readsWorkspace, type Step } from '../definition/step.ts';
import type { Job } from '../job.ts';
import type { Stopper } from '../stopper.ts';
import type { Invoker } from './invoker.ts';
import type { Outcome } from './outcome.ts';
import type { StepRecorder } from './recorder.ts';

export interface Ending {
  status: 'done' | 'failed' | 'stopped' | 'waiting';
  error?: string;
  outputs?: JsonObject;
}

interface Setting {
  plan: Plan;
  job: Job;
  values: Values;
  invoker: Invoker;
  recorder: StepRecorder;
  stopper: Stopper;
  audit: Audit;
  /** Stores the workspace for whoever goes on after this approval. */
  keepFiles(step: string): Promise<void>;
}

function assertion({ assertion: condition }: Step, { message }: JsonObject, values: Values): Outcome {
  const verdict = condition ? judge(condition, values) : true;
  if (verdict === true || !condition) return { exitCode: 0, output: {} };
  return { exitCode: 1, error: verdict || asText(message ?? `${referenceOf(condition)} is false`) };
}

async function approval(step: Step, input: JsonObject, setting: Setting): Promise<Outcome | 'waiting'> {
  const { plan, job, recorder, keepFiles } = setting;
  const by = job.approval?.step === step.id ? job.approval.by : undefined;
  if (by || recorder.treatmentOf(step).kind !== 'run')
    return recorder.play(step, input, async () => ({ exitCode: 0, output: { by } }));
  try {
    if (plan.steps.slice(plan.steps.indexOf(step)).some(readsWorkspace)) await keepFiles(step.id);
  } catch (error) {
    return recorder.fail(step, `its files cannot be kept while it waits: ${messageOf(error)}`);
  }
  job.approval = { step: step.id, question: asText(input.question) };
  return 'waiting';
}

async function agent(step: Step, input: JsonObject, { plan, ...setting }: Setting): Promise<Outcome> {
  const { recorder } = setting;
  const { converse } = await import('../model/agent.ts');
  const talk = (finished: boolean): Promise<Outcome> =>
    converse(step, input, { ...setting, scope: plan.definition.scope }, finished);
  if (recorder.treatmentOf(step).kind === 'run') return recorder.play(step, input, () => talk(false));
  // Its calls may have to run again, for their files or to be compared.
  const outcome = await talk(true);
  return 'error' in outcome ? outcome : recorder.play(step, input, async () => outcome);
}

/** Undefined if it is skipped. */
async function playStep(
  step: Step,
  next: Step | undefined,
  setting: Setting,
): Promise<Outcome | 'waiting' | undefined> {
  const { values, invoker, recorder } = setting;
  const verdict = judgeAll(step.conditions, values);
  if (verdict === false) return recorder.skip(step);
  if (verdict !== true) return recorder.fail(step, verdict);
  let input: JsonObject;
  let tools: Step[];
  try {
    input = expand(step.with, values) as JsonObject;
    tools = step.tools.map((tool) => ({ ...tool, with: expand(tool.with, values) as JsonObject }));
  } catch (error) {
    if (error instanceof MissingValue) return recorder.fail(step, error.message);
    throw error;
  }
  switch (step.kind) {
    case 'block':
      return recorder.play(step, input, (given) => invoker.invoke(step, given, next));
    case 'assert':
      return recorder.play(step, input, async () => assertion(step, input, values));
    case 'approval':
      return approval(step, input, setting);
    case 'agent':
      return agent({ ...step, tools }, input, setting);
  }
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

export async function playSteps(setting: Setting): Promise<Ending> {
  const { plan, values, recorder, stopper } = setting;
  const stopped = (where: string): Ending =>
    stopper.reason === 'timeout'
      ? {
          status: 'failed',
          error: `The job ran past its timeout of ${duration(plan.definition.contract.timeout)}, ${where}.`,
        }
      : { status: 'stopped', error: `Stopped ${where}.` };

  for (const [index, step] of plan.steps.entries()) {
    if (recorder.isOver) return stopped(`before step ${step.id}`);
    const next = plan.steps[index + 1];
    const outcome = await playStep(
      step,
      next && recorder.treatmentOf(next).kind !== 'reuse' ? next : undefined,
      setting,
    );
    if (outcome === 'waiting')
      return stopper.reason === 'cancelled' ? stopped(`at step ${step.id}`) : { status: 'waiting' };
    if (outcome && 'error' in outcome) {
      return recorder.isOver
        ? stopped(`in step ${step.id}`)
        : { status: 'failed', error: `Step ${step.id} (${step.block.name}) failed: ${outcome.error}` };
    }
  }
  return stopper.reason === 'cancelled' ? stopped('after the last step') : outputsOf(plan, values);
}
