// What a person decides about a job that no player holds.
import { EXIT, Refusal } from '../../host/errors.ts';
import { auditFor, auditStop } from '../../player/audit.ts';
import { heldHere } from '../../player/direct.ts';
import { ended, type Job, manifestOf } from '../../player/job.ts';
import type { Jobs } from '../../player/queue/jobs.ts';
import { userName } from '../../player/sandbox/identity.ts';
import { print, printJson } from '../output.ts';
import { type Options, openJobs, openLedger } from './options.ts';
import { sameQueue } from './report.ts';
import { playHere, resumeHere } from './run.ts';
import { follow } from './show.ts';

type Resuming = Options & { here?: boolean; wait?: boolean };

function refusal({ id, status }: Job, cause: string, options: Options): Refusal {
  const verb = { waiting: 'approve', failed: 'retry', refused: 'retry' }[status as string] ?? 'show';
  return new Refusal(`Job ${id} ${cause}: it is ${status}.\nType: cplat pipeline ${verb} ${id}${sameQueue(options)}`);
}

function questionOf(job: Job, options: Options): NonNullable<Job['approval']> {
  if (job.status !== 'waiting' || !job.approval) throw refusal(job, 'is not waiting for approval', options);
  return job.approval;
}

function tell(job: Job, text: string, { json }: Options): number {
  if (json) printJson(manifestOf(job));
  else print(text);
  return EXIT.done;
}

/** Queues the job as `change` leaves it, or plays it here. */
async function resume(id: string, type: string, change: (job: Job) => Job, options: Resuming): Promise<number> {
  await using jobs = await openJobs(options);
  const changed = change(await jobs.load(id));
  const here = options.here && (await resumeHere(changed, options));
  if (type === 'job.retried') await jobs.queue.withdrawCancel(id);
  const job = await jobs.update(id, (it) => (here ? heldHere(change(it)) : { ...change(it), status: 'queued' }));
  const step = type === 'job.approved' ? job.approval?.step : undefined;
  auditFor(id, openLedger(), jobs.queue)(type, { step, by: userName() }, { durable: true });
  if (here) return await playHere(here.plan, job, jobs, here.player, options);
  if (options.wait) return await follow(id, jobs, options);
  return tell(job, `Job ${id} is queued again. To play it: cplat player${sameQueue(options)}`, options);
}

export function approve(id: string, options: Resuming): Promise<number> {
  const change = (job: Job): Job => ({ ...job, approval: { ...questionOf(job, options), by: userName() } });
  return resume(id, 'job.approved', change, options);
}

export function retry(id: string, options: Resuming): Promise<number> {
  const change = (job: Job): Job => {
    if (job.status !== 'failed' && job.status !== 'refused')
      throw refusal(job, 'has not failed or been refused', options);
    if (!job.recording) throw new Refusal(`The inputs of job ${id} are no longer stored. Submit it again.`);
    return { ...job, error: undefined, endedAt: undefined, player: undefined, failures: 0, crashes: 0 };
  };
  return resume(id, 'job.retried', change, options);
}

async function endWaiting(id: string, jobs: Jobs, type: string, why: (job: Job) => string | undefined): Promise<Job> {
  const job = await jobs.update(id, (it) => ({ ...it, ...ended('cancelled', why(it)) }));
  const audit = auditFor(id, openLedger(), jobs.queue);
  audit(type, { step: job.approval?.step, by: userName() });
  auditStop(audit, job);
  return job;
}

export async function deny(id: string, options: Options & { reason?: string }): Promise<number> {
  await using jobs = await openJobs(options);
  const because = options.reason ? `: ${options.reason}` : '.';
  const why = (job: Job): string => `Step ${questionOf(job, options).step} was denied by ${userName()}${because}`;
  return tell(await endWaiting(id, jobs, 'job.denied', why), `Job ${id} was denied, and has ended.`, options);
}

export async function cancel(id: string, options: Options): Promise<number> {
  await using jobs = await openJobs(options);
  const found = await jobs.load(id);
  if (found.endedAt && found.status !== 'cancelled') throw refusal(found, 'has already ended', options);
  if (found.status !== 'waiting') auditFor(id, openLedger(), jobs.queue)('job.cancel-requested', {}, { durable: true });
  await jobs.queue.requestCancel(id);
  // After the request, which stops it if it has just been approved.
  if ((await jobs.load(id)).status === 'waiting')
    await endWaiting(id, jobs, 'job.cancel-requested', (job) => void questionOf(job, options));
  const job = await jobs.view(id);
  return tell(job, job.status === 'running' ? `Job ${id} was told to stop.` : `Job ${id} is ${job.status}.`, options);
}
