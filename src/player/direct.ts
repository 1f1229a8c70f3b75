import { hostname } from 'node:os';
import { Refusal } from '../host/errors.ts';
import { ownId } from '../host/process/table.ts';
import type { FlatLedger } from '../ledger/flat-ledger.ts';
import type { Plan } from './definition/plan.ts';
import { hashOf } from './hash.ts';
import { headlineOf, type Job } from './job.ts';
import { type Player, play } from './play.ts';
import type { Jobs } from './queue/jobs.ts';
import type { Stopper } from './stopper.ts';

const CANCEL_POLL_MS = 250;

/** Stops the job if another process has cancelled it. */
export async function noticeCancel({ queue }: Jobs, id: string, stopper: Stopper): Promise<void> {
  // An unreachable queue is the heartbeat's to notice.
  if ((await queue.isCancelRequested(id).catch(() => false)) && !stopper.reason) stopper.stop('cancelled');
}

/** Returns the function that ends the watch. */
export function watchForCancel(jobs: Jobs, id: string, stopper: Stopper): () => void {
  const timer = setInterval(() => noticeCancel(jobs, id, stopper), CANCEL_POLL_MS);
  return () => clearInterval(timer);
}

/** The ledger is kept for ever, so it gets hashes and never content. */
export function auditEnd(ledger: FlatLedger, job: Job): void {
  const { id, status, outputs } = job;
  const outputHashes = Object.fromEntries(Object.entries(outputs).map(([name, value]) => [name, hashOf(value)]));

  ledger.append({ run: id, type: 'job.ended', status, reason: headlineOf(job), outputHashes });
}

/** Plays a job here and now, with no lease and no retry. It is recorded so that it can be shown, cancelled and replayed. */
export async function playDirectly(plan: Plan, job: Job, jobs: Jobs, player: Player, stopper: Stopper): Promise<void> {
  const unwatch = watchForCancel(jobs, job.id, stopper);
  try {
    await play(
      {
        plan,
        job,
        stopper,
        onStart: () =>
          jobs.save(
            { ...job, status: 'running', player: { host: hostname(), process: ownId() }, recording: undefined },
            { durable: false },
          ),
        beforeOutside: () => noticeCancel(jobs, job.id, stopper),
        afterStep: async () => true,
        async report({ status, error, outputs = {} }) {
          Object.assign(job, {
            status: status === 'stopped' ? 'cancelled' : status,
            error,
            outputs,
            endedAt: new Date().toISOString(),
          });
          await jobs.save(job, { durable: false });
          auditEnd(player.ledger, job);
        },
      },
      player,
    );
  } catch (error) {
    if (error instanceof Refusal)
      player.ledger.append({ run: job.id, type: 'job.refused', pipeline: plan.name, reason: error.message });
    throw error;
  } finally {
    unwatch();
  }
}
