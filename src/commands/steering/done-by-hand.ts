import type { Answer, Claim } from '../../agent/done-channel.ts';
import { Refusal } from '../../host/errors.ts';
import { interruptibly } from '../../host/process/signals.ts';
import { Secrets } from '../../host/text/secrets.ts';
import { judgeByHand } from '../../supervisor/session/by-hand.ts';
import { holdRun, isInFlight } from '../../supervisor/start/launch.ts';
import { type RunListener, SILENT } from '../../supervisor/state/journal.ts';
import { runIdIn } from '../../units/units-file.ts';
import { Screen } from '../screen.ts';
import { openStore } from '../store.ts';

/** `cplat done`, typed by a person in a run's worktree. */
export async function doneByHand(claim: Claim): Promise<Answer> {
  const secrets = new Secrets();
  const store = openStore(secrets);
  const id = runIdIn(store.repository.gitDir);
  // `cplat open` holds the run for whoever works in it.
  using _ = id === undefined || store.openedBy(id) ? undefined : await holdRun(store, id);
  const history = id === undefined ? undefined : store.load(id);
  if (!isInFlight(history)) throw new Refusal('This is not the worktree of a run.\nGo to one: cplat open --shell');
  const screen = new Screen(process.stderr, secrets, false);
  const listener: RunListener = { ...SILENT, activity: ({ activity }) => screen.live('done', activity) };
  const { accepted, text } = await interruptibly((signal) =>
    judgeByHand({ store, secrets, listener, signal }, history, claim).finally(() => screen.settle()),
  );
  return {
    accepted,
    text: accepted ? `${text}\nTo let the run go on, leave the worktree and type: cplat resume ${history.id}` : text,
  };
}
