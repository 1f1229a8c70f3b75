import { messageOf, Refusal } from '../host/errors.ts';
import { isDiskFull } from '../host/files/disk.ts';
import { GitFailure } from '../host/git/run.ts';
import { Interrupted } from '../host/process/signals.ts';
import type { EventOf } from '../ledger/run-events.ts';
import type { Loop } from './loop.ts';
import { Escalation } from './run.ts';
import type { Journal } from './state/journal.ts';

/** Records how the run ended. A refusal is thrown on, and a signal is returned. */
export function endInFailure(journal: Journal, failure: unknown, loop: Loop | undefined): Interrupted | undefined {
  const { history } = journal;
  const stopped = failure instanceof Interrupted || failure instanceof Refusal;
  if (!stopped) journal.log.error({ err: failure }, 'the run failed');
  const escalation = stopped ? undefined : escalationFor(failure, journal.dir, loop && history.openUnit);
  try {
    if (escalation) journal.record(escalation);
    loop?.writeUnits(false);
    journal.record({
      type: 'run.ended',
      state: stopped ? 'stopped' : 'escalated',
      detail: stopped ? failure.message : undefined,
    });
  } catch (error) {
    const { reason } = escalationFor(error, journal.dir, undefined);
    throw new Error(
      `${reason}, so the run has stopped. Its commits are safe.\nMend that, then type: cplat resume ${history.id}`,
    );
  }
  if (failure instanceof Refusal) throw new Refusal(journal.secrets.redact(failure.message));
  return failure instanceof Interrupted ? failure : undefined;
}

function escalationFor(failure: unknown, logDir: string, unit: string | undefined): EventOf<'escalated'> {
  const event = { type: 'escalated', unit } as const;
  const message = messageOf(failure);
  if (failure instanceof Escalation) return { ...event, cause: failure.cause, reason: message, detail: failure.detail };
  if (isDiskFull(failure))
    return { ...event, cause: 'environment', reason: 'the disk is full', detail: `${message}\nFree some space.` };
  const cause = failure instanceof GitFailure ? 'environment' : 'platform';
  const [reason = '', ...rest] = message.split('\n');
  return { ...event, cause, reason, detail: [...rest, `The details are in ${logDir}/cplat.log.`].join('\n') };
}
