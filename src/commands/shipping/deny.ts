import { EXIT, Refusal } from '../../host/errors.ts';
import { stopFollowers } from '../../supervisor/queue/after.ts';
import { followUpAdvice, followUpGoal } from '../../supervisor/queue/follow-up.ts';
import { launchRun } from '../../supervisor/start/enter.ts';
import { holdRun, isInFlight } from '../../supervisor/start/launch.ts';
import { statusFromLedger } from '../../supervisor/state/status.ts';
import { print, printJson } from '../output.ts';
import { openStore } from '../store.ts';
import { answerFor, runInTerminal } from './in-terminal.ts';
import { runSpec } from './ship.ts';

const LONGEST_REASON = 20_000;

export async function deny(
  name: string | undefined,
  { reason, json, detach }: { reason?: string; json?: boolean; detach?: boolean },
): Promise<number> {
  const store = openStore();
  const history = store.find(name);
  const { id, options } = history;
  if (reason !== undefined && (!reason.trim() || reason.length > LONGEST_REASON)) {
    throw new Refusal(
      `--reason takes 1 to ${LONGEST_REASON} characters, saying what to change.\nType: cplat deny ${id} --reason "<what to change>"`,
    );
  }
  if (history.ended?.state === 'landed') {
    if (reason === undefined)
      throw new Refusal(`${id} has landed, so there is nothing to deny.\n${followUpAdvice(id)}`);
    const { pr, squash, ticket, model } = options;
    return runSpec('ship', followUpGoal(id, reason), { pr, squash, ticket, model, after: id, json, detach });
  }
  if (!isInFlight(history))
    throw new Refusal(
      `${id} has no work that is waiting to land, so there is nothing to deny.\n${statusFromLedger(store, history).state === 'queued' ? `Take it off the queue: cplat stop ${id}` : `See how it stands: cplat status ${id}`}`,
    );
  const answer = answerFor(history, 'deny');

  if (reason !== undefined) {
    if (!history.checkpoints.has('plan'))
      throw new Refusal(`${id} has no plan to add a task to yet.\nGive it a hint instead: cplat note "<text>"`);
    if (detach) {
      const queue = await import('../queue/add.ts');
      const queued = await queue.queueRun(id, {});
      store.ledger.append({ run: id, ...answer, reason });
      return queue.detach([queued], { json });
    }
    return runInTerminal({ json }, (launch) => launchRun({ ...launch, answer: { ...answer, reason } }, id));
  }

  using _ = await holdRun(store, id);
  store.ledger.append({ run: id, ...answer });
  store.ledger.append({ run: id, type: 'run.ended', state: 'denied', commit: answer.commit });
  const stopped = (await stopFollowers(store, id)).map((line) => `${line}\n`).join('');
  if (json) printJson(statusFromLedger(store, store.find(id)));
  else
    print(
      `Denied ${id}; ${history.started.branch} is kept.\n${stopped}To send it back instead: cplat deny ${id} --reason "<what to change>"`,
    );
  return EXIT.done;
}
