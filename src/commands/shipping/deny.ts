import { EXIT, Refusal } from '../../host/errors.ts';
import { holdRun, isInFlight, launchRun } from '../../supervisor/start/launch.ts';
import { statusFromLedger } from '../../supervisor/state/status.ts';
import { print, printJson } from '../output.ts';
import { openStore } from '../store.ts';
import { answerFor, conduct } from './conduct.ts';

const LONGEST_REASON = 20_000;

export async function deny(
  name: string | undefined,
  { reason, json }: { reason?: string; json?: boolean },
): Promise<number> {
  const store = openStore();
  const { id } = store.find(name);
  const history = store.load(id);
  if (!isInFlight(history))
    throw new Refusal(
      `${id} has no work that is waiting to land, so there is nothing to deny.\nSee how it stands: cplat status ${id}`,
    );
  const answer = answerFor(history, 'deny');

  if (reason !== undefined) {
    if (!reason.trim() || reason.length > LONGEST_REASON) {
      throw new Refusal(
        `--reason takes 1 to ${LONGEST_REASON} characters, saying what to change.\nType: cplat deny ${id} --reason "<what to change>"`,
      );
    }
    if (!history.checkpoints.has('plan'))
      throw new Refusal(`${id} has no plan to add a task to yet.\nGive it a hint instead: cplat note "<text>"`);
    return conduct({ json }, (launch) => launchRun({ ...launch, answer: { ...answer, reason } }, id));
  }

  using _ = await holdRun(store, id);
  store.ledger.append({ run: id, ...answer });
  store.ledger.append({ run: id, type: 'run.ended', state: 'denied', commit: answer.commit });
  if (json) printJson(statusFromLedger(store, store.find(id)));
  else
    print(
      `Denied ${id}; ${history.started.branch} is kept.\nTo send it back instead: cplat deny ${id} --reason "<what to change>"`,
    );
  return EXIT.done;
}
