import type { Queue } from './queue/queue.ts';
import type { Stopper } from './stopper.ts';

const CANCEL_POLL_MS = 250;

/** Stops the job if another process has cancelled it. */
export async function noticeCancel(queue: Queue, id: string, stopper: Stopper): Promise<void> {
  // An unreachable queue is the heartbeat's to notice.
  if ((await queue.isCancelRequested(id).catch(() => false)) && !stopper.reason) stopper.stop('cancelled');
}

export function watchForCancel(queue: Queue, id: string, stopper: Stopper): Disposable {
  const timer = setInterval(() => noticeCancel(queue, id, stopper), CANCEL_POLL_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
