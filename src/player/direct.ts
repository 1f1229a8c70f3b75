import { hostname } from 'node:os';
import { Refusal } from '../host/errors.ts';
import { ownId } from '../host/process/table.ts';
import { auditFor, auditStop } from './audit.ts';
import { noticeCancel, watchForCancel } from './cancel.ts';
import type { Plan } from './definition/plan.ts';
import { ended, type Job } from './job.ts';
import { type Player, play } from './play.ts';
import type { Jobs } from './queue/jobs.ts';
import type { Stopper } from './stopper.ts';

/** A job that this process plays with no lease. Whoever finds the process gone closes it. */
export function heldHere(job: Job): Job {
  return { ...job, status: 'running', player: { host: hostname(), process: ownId() } };
}

/** Plays a job here and now, once. It is recorded so that it can be shown, cancelled, retried and replayed. */
export async function playDirectly(plan: Plan, job: Job, jobs: Jobs, player: Player, stopper: Stopper): Promise<void> {
  const { queue } = jobs;
  const isNew = job.status === 'queued';
  const audit = auditFor(job.id, player.ledger, queue);
  const endsBy = Date.now() + plan.definition.contract.timeout;
  using _ = watchForCancel(queue, job.id, stopper);
  await play(
    {
      ...{ plan, job, stopper, queue },
      async onStart() {
        if (isNew) await jobs.save({ ...heldHere(job), recording: undefined }, { durable: false });
      },
      async save() {
        // If this process is killed, the sweep closes the job, and its retention starts.
        await queue.markExpiry(job.id, endsBy);
        await jobs.save(heldHere(job), { durable: false });
      },
      beforeOutside: () => noticeCancel(queue, job.id, stopper),
      async report({ status, error, outputs = {} }) {
        const outcome = status === 'waiting' ? { status } : ended(status === 'stopped' ? 'cancelled' : status, error);
        Object.assign(job, outcome, { outputs, player: undefined });
        await jobs.save(job, { durable: status === 'waiting' });
        auditStop(audit, job);
      },
    },
    player,
  ).catch(async (error) => {
    if (error instanceof Refusal) {
      const log = isNew ? auditFor(job.id, player.ledger) : audit;
      log('job.refused', { pipeline: plan.name, reason: error.message }, { durable: true });
      if (!isNew) await jobs.save({ ...job, ...ended('refused', error.message), player: undefined });
    }
    throw error;
  });
}
