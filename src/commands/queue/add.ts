import { EXIT } from '../../host/errors.ts';
import { interruptibly } from '../../host/process/signals.ts';
import { Secrets } from '../../host/text/secrets.ts';
import { plural } from '../../host/text/text.ts';
import type { RunCommand } from '../../ledger/run-events.ts';
import { ENQUEUE, type Queued } from '../../supervisor/queue/enqueue.ts';
import { handOver } from '../../supervisor/queue/hand-over.ts';
import { isPaused, readQueue } from '../../supervisor/queue/queue.ts';
import { enterRun, enterSpec } from '../../supervisor/start/enter.ts';
import type { Idle, Launch } from '../../supervisor/start/launch.ts';
import type { Request } from '../../supervisor/start/request.ts';
import { SILENT } from '../../supervisor/state/journal.ts';
import { statusFromLedger } from '../../supervisor/state/status.ts';
import { print, printJson } from '../output.ts';
import { type RunFlags, typedOptions } from '../shipping/flags.ts';
import { openStore } from '../store.ts';

function queueing(flags: RunFlags, enter: (launch: Launch) => Promise<Queued | Idle>): Promise<Queued | Idle> {
  const secrets = new Secrets();
  const call = { unit: flags.unit, maxRuns: flags.maxRuns };
  const store = openStore(secrets);
  return interruptibly((signal) =>
    enter({ store, secrets, signal, call, listener: SILENT, options: typedOptions(flags) }),
  );
}

export function queueSpec(command: RunCommand, request: Request, flags: RunFlags): Promise<Queued | Idle> {
  return queueing(flags, (launch) => enterSpec({ ...launch, command }, request, ENQUEUE));
}

export function queueRun(id: string, flags: RunFlags): Promise<Queued | Idle> {
  return queueing(flags, (launch) => enterRun(launch, id, ENQUEUE));
}

/** Gives what has been queued to the background supervisor, and says so. */
export async function detach(entries: (Queued | Idle)[], { json }: RunFlags): Promise<number> {
  const store = openStore();
  const runs = entries.flatMap((entry) => ('queued' in entry ? entry.queued : []));
  // Read first: by the time the supervisor has answered, a run may be past its turn.
  const queue = readQueue(store);
  const statuses = json
    ? entries.map((entry) => {
        if ('idle' in entry && !entry.history) return { detail: entry.idle, units: [] };
        return statusFromLedger(store, store.find('idle' in entry ? entry.history?.id : entry.queued));
      })
    : [];
  if (runs.length > 0) await handOver(store, runs);
  for (const status of statuses) printJson(status);
  if (json) return EXIT.done;

  const live = queue.filter((place) => !isPaused(place));
  for (const entry of entries) {
    const ahead = 'idle' in entry ? 0 : live.findIndex(({ run }) => run === entry.queued);
    print(
      'idle' in entry ? entry.idle : `Queued ${entry.queued}${ahead > 0 ? `, behind ${plural(ahead, 'run')}` : ''}.`,
    );
  }
  if (runs.length === 0) return EXIT.done;
  const paused = queue.length - live.length;
  if (paused > 0) print(`Paused from before: ${plural(paused, 'run')}. To go on: cplat resume --detach`);
  print('You can close this terminal.\nMeanwhile: cplat queue\nAfterwards: cplat review --all');
  return EXIT.done;
}
