import { Refusal } from '../../host/errors.ts';
import type { RunCommand } from '../../ledger/run-events.ts';
import type { Branch } from '../branch/branch.ts';
import { connect } from '../landing/pull-request/connect.ts';
import { requireSameStart } from '../start/carry-on.ts';
import type { WaysToBegin } from '../start/enter.ts';
import type { Launch } from '../start/launch.ts';
import { planStart } from '../start/new-run.ts';
import type { Request } from '../start/request.ts';
import { History } from '../state/history.ts';
import { Journal } from '../state/journal.ts';
import { enter } from './queue.ts';
import { requireReadyFor } from './ready.ts';
import { saveRequest } from './snapshot.ts';

export interface Queued {
  queued: string;
}

/** In place of starting or continuing a run: refuses what can be known now, and gives it a place in the queue. */
export const ENQUEUE: WaysToBegin<Queued> = { start: queueNew, carryOn: queueInFlight };

async function queueNew(
  launch: Launch & { command: RunCommand },
  request: Request,
  branch: Branch,
  earlier: History | undefined,
): Promise<Queued> {
  const { store, secrets, listener, signal, command, call } = launch;
  const { spec, config } = request;
  const { start, started } = await planStart(launch, request, branch, earlier, { later: true });
  if (started.options.pr) {
    const history = new History(spec.id, started, new Date().toISOString());
    const journal = new Journal(store, history, secrets, listener, store.ledger.end());
    await connect({ journal, branch, config, signal, repository: store.repository }, start);
  }
  const base = await branch.objects.commit(`refs/heads/${start.base}`);
  if (!base) throw new Refusal(`${start.base} has just been deleted.`);
  saveRequest(store, request, base.id);
  Journal.start(store, spec.id, started, earlier);
  enter(store, { run: spec.id, command, options: {}, call, after: started.options.after });
  return { queued: spec.id };
}

async function queueInFlight(launch: Launch, history: History): Promise<Queued> {
  const { store, command = history.command, options, call } = launch;
  requireSameStart(store, history, options);
  await requireReadyFor(store, history, options);
  enter(store, { run: history.id, command, options, call });
  return { queued: history.id };
}
