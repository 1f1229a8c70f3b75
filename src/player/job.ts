import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import * as z from 'zod';
import { newerFormat, Refusal } from '../host/errors.ts';
import { parseJson } from '../host/files/files.ts';
import type { JsonObject } from './definition/format.ts';
import { blockPins, type Plan } from './definition/plan.ts';
import { isObject, valueAt } from './definition/references.ts';
import type { Reply } from './model/broker.ts';

const JOB_VERSION = 1;
export const STATUSES = ['queued', 'running', 'waiting', 'done', 'failed', 'refused', 'cancelled'] as const;
/** For a definition that has no output to take a retention from. */
const DEFAULT_RETENTION_MS = 30 * 86_400_000;

/** Built on first use: playing a job by hand never reads one. */
function jobFormat() {
  const values = z.record(z.string(), z.unknown());
  const tokens = z.object({ input: z.number(), output: z.number() });
  const step = z.object({
    id: z.string(),
    block: z.string(),
    inputHash: z.string().nullable(),
    outputHash: z.string().nullable(),
    exitCode: z.int().nullable(),
    durationMs: z.number(),
    skipped: z.literal(true).optional(),
    /** As `host:pid`. */
    worker: z.string().optional(),
    stderr: z.string().optional(),
    tokens: tokens.optional(),
    /** It could have changed the workspace, and did not. */
    leftNoFiles: z.literal(true).optional(),
    /** It could have reached a host, and did not try. */
    usedNoHost: z.literal(true).optional(),
    /** For a write that can read the workspace, whose content is then a part of its input. */
    filesHash: z.string().optional(),
  });
  const reply = z.object({
    content: z.array(z.custom<Reply['content'][number]>(isObject)),
    stopReason: z.custom<Reply['stopReason']>(),
    /** The hash of what the model had just been told. */
    answers: z.string(),
    maxTokens: z.number(),
    tokens,
  });
  const recording = z.object({
    inputs: values,
    /** The outputs of steps, and of tool calls. */
    steps: values,
    /** What a model was told of each tool call that failed. */
    errors: z.record(z.string(), z.string()).optional(),
    replies: z.record(z.string(), z.array(reply)).optional(),
    /** The workspace as it was when the job stopped at this approval. */
    files: z.object({ step: z.string(), key: z.string(), parts: z.int() }).optional(),
  });
  return z.object({
    version: z.literal(JOB_VERSION),
    id: z.string(),
    pipeline: z.string(),
    source: z.object({ path: z.string(), text: z.string() }),
    pins: z.object({ sha256: z.string(), blocks: z.record(z.string(), z.string()) }),
    /** Where the author's blocks were, for a replay. A worker never looks there. */
    blocksDir: z.string(),
    status: z.enum(STATUSES),
    error: z.string().optional(),
    /** Set for a job that is played by hand, and so has no lease. */
    player: z.object({ host: z.string(), process: z.string() }).optional(),
    createdAt: z.iso.datetime(),
    endedAt: z.iso.datetime().optional(),
    /** Deliveries that ended in a failure, and deliveries that ended with a dead player. */
    failures: z.int(),
    crashes: z.int(),
    /** Tells the ticket that may deliver the job from those of its earlier times in the queue. */
    ticket: z.string().optional(),
    running: z.object({ step: z.string(), block: z.string(), worker: z.string(), since: z.iso.datetime() }).optional(),
    /** The question that a waiting job asks, and then who said yes. */
    approval: z.object({ step: z.string(), question: z.string(), by: z.string().optional() }).optional(),
    steps: z.array(step),
    /** The tool calls of agent steps. The third of step `fix` has the id `fix.3`. */
    calls: z.array(step).optional(),
    /** What replay and redelivery need. It holds the outputs' content, so it goes with the first of them. */
    recording: recording.optional(),
    outputs: values,
    retentionMs: z.record(z.string(), z.number()),
  });
}

export type Job = z.output<ReturnType<typeof jobFormat>>;
export type StepResult = Job['steps'][number];
export type Recording = NonNullable<Job['recording']>;
export type KeptFiles = Omit<NonNullable<Recording['files']>, 'step'>;
let format: ReturnType<typeof jobFormat> | undefined;

export function newJob(plan: Plan, inputs: JsonObject, blocksDir: string): Job {
  const createdAt = new Date().toISOString();
  return {
    version: JOB_VERSION,
    id: `${createdAt.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}-${randomBytes(5).toString('hex')}`,
    pipeline: plan.name,
    source: plan.source,
    pins: { sha256: plan.sha256, blocks: blockPins(plan) },
    blocksDir: resolve(blocksDir),
    status: 'queued',
    createdAt,
    failures: 0,
    crashes: 0,
    steps: [],
    recording: { inputs, steps: {} },
    outputs: {},
    retentionMs: Object.fromEntries(
      Object.entries(plan.definition.outputs).map(([name, { retention }]) => [name, retention]),
    ),
  };
}

export function ended(
  status: 'done' | 'failed' | 'refused' | 'cancelled',
  error?: string,
): Pick<Job, 'status' | 'error' | 'endedAt'> {
  return { status, error, endedAt: new Date().toISOString() };
}

/** A job's record is missing or damaged, so no version of cplat can play it. */
export class NoRecord extends Refusal {}

export function parseJob(text: string, id: string): Job {
  const json = parseJson(text);
  const version = valueAt(json, ['version']);
  if (typeof version === 'number' && version > JOB_VERSION) throw newerFormat(`The record of job ${id}`, version);
  format ??= jobFormat();
  const job = format.safeParse(json);
  if (!job.success || job.data.id !== id)
    throw new NoRecord(`The record of job ${id} is damaged; it was left untouched. Submit the job again.`);
  return job.data;
}

function expiryOf({ endedAt }: Job, retentionMs: number): number {
  return endedAt ? Date.parse(endedAt) + retentionMs : Infinity;
}

function recordingExpiry(job: Job): number {
  const retentions = Object.values(job.retentionMs);
  return expiryOf(job, retentions.length > 0 ? Math.min(...retentions) : DEFAULT_RETENTION_MS);
}

/** When the job next has something to delete; Infinity if never. */
export function nextExpiry(job: Job): number {
  const outputs = Object.keys(job.outputs).map((name) => expiryOf(job, job.retentionMs[name] ?? 0));
  return Math.min(job.recording ? recordingExpiry(job) : Infinity, ...outputs);
}

/** Where the job went wrong, without what its block said, which may quote the job's data. */
export function headlineOf({ status, error }: Job): string | undefined {
  return status === 'refused' ? error : error?.replace(/: .*/s, '.');
}

/** The job without the data whose retention has passed. Its hashes stay. */
export function withoutExpired(job: Job, now: number): Job {
  const outputs = Object.entries(job.outputs).filter(([name]) => expiryOf(job, job.retentionMs[name] ?? 0) > now);
  const kept = { ...job, outputs: Object.fromEntries(outputs) };
  if (recordingExpiry(job) > now) return kept;
  const [steps = [], calls] = [job.steps, job.calls].map((results) => results?.map(({ stderr: _, ...rest }) => rest));
  return { ...kept, steps, calls, recording: undefined, approval: undefined, error: headlineOf(job) };
}

export function expiredOutputs({ status, retentionMs, outputs }: Job): string[] {
  return status === 'done' ? Object.keys(retentionMs).filter((name) => !Object.hasOwn(outputs, name)) : [];
}

export function callsOf({ calls = [] }: Pick<Job, 'calls'>, step: string): StepResult[] {
  return calls.filter(({ id }) => id.startsWith(`${step}.`));
}

export function hashesOf({ id, block, inputHash, outputHash, exitCode, durationMs, skipped }: StepResult): StepResult {
  return { id, block, inputHash, outputHash, exitCode, durationMs, skipped };
}

/** What is reported of a job. */
export function manifestOf(job: Job): JsonObject {
  const { id, status, pipeline, pins, outputs, steps, error, createdAt, endedAt, failures, crashes } = job;
  const expired = expiredOutputs(job);
  return {
    job: id,
    status,
    pipeline,
    sha256: pins.sha256,
    outputs,
    expired,
    steps: steps.map(hashesOf),
    approval: status === 'waiting' ? job.approval : undefined,
    error,
    createdAt,
    endedAt,
    failures,
    crashes,
  };
}
