import { loadConfig } from '../../host/config/config.ts';
import { messageOf } from '../../host/errors.ts';
import { total } from '../../host/lists.ts';
import type { Env } from '../../host/process/job.ts';
import { ownId } from '../../host/process/table.ts';
import { Secrets } from '../../host/text/secrets.ts';
import { dollars, oneLine } from '../../host/text/text.ts';
import { readQueue } from '../../supervisor/queue/queue.ts';
import { standingsOf } from '../../supervisor/state/every-run.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import { warn } from '../output.ts';
import { sendNotice } from '../shipping/notifier.ts';

const MOST_NAMED = 3;

/** Sends one notice for all the runs, and returns its text. `env` is laid over this process's for the `notify` command. */
export async function sendQueueSummary(store: RunStore, turns: string[], env: Env): Promise<string | undefined> {
  const last = turns.at(-1);
  if (last === undefined) return undefined;
  const statuses = standingsOf(store, new Set(turns))
    .map(({ status }) => status)
    .reverse();
  const left = readQueue(store)
    .filter(({ owner }) => owner === ownId())
    .map(({ run }) => run);
  const counts = [...Map.groupBy(statuses, ({ state }) => state)].map(([state, runs]) => {
    const names = runs.slice(0, MOST_NAMED).map(({ run }) => run);
    return `${runs.length} ${state} (${names.join(', ')}${runs.length > MOST_NAMED ? ', …' : ''})`;
  });
  const usd = total(statuses, 'spentUsd');
  const why = statuses.find(({ run }) => left.includes(run))?.escalation?.reason;
  const headline = left.length > 0 ? `Queue paused with ${left.length} left${why ? `, as ${why}` : ''}` : 'Queue done';
  const next = left.length > 0 ? 'cplat resume --detach' : 'cplat review --all';
  const secrets = new Secrets({ ...process.env, ...env });
  const message = oneLine(secrets.redact(`${headline}: ${counts.join(', ')}; ${dollars(usd)}. Next: ${next}`), 600);
  const runs = statuses.map(({ run, state }) => ({ run, state }));
  const entry = store.ledger.append({ run: last, type: 'queue.ended', message, runs, left, usd });

  const cwd = store.operatorsRoot(store.find(last));
  const failure = await Promise.try(() => sendNotice(loadConfig(cwd).notify, { message, entry, cwd, env })).catch(
    messageOf,
  );
  if (failure) warn(`notify ${oneLine(secrets.redact(failure))}`);
  return message;
}
