import type { RunCommand } from '../../ledger/run-events.ts';
import { isFinishedList, whyIdle } from '../../units/source/idle.ts';
import { Branch } from '../branch/branch.ts';
import type { Outcome } from '../supervise.ts';
import { carryOn } from './carry-on.ts';
import { hasLanded, holdRun, type Idle, isInFlight, type Launch, runToContinue } from './launch.ts';
import { startAfresh } from './new-run.ts';
import type { Request } from './request.ts';

/** Starts the spec's run, or continues the one in flight. */
export function launchSpec(launch: Launch & { command: RunCommand }, request: Request): Promise<Outcome | Idle> {
  return enterSpec(launch, request, AT_ONCE);
}

/** Continues a run that is in flight. */
export function launchRun(launch: Launch, id: string): Promise<Outcome | Idle> {
  return enterRun(launch, id, AT_ONCE);
}

/** What to do with a new run, and with one that is in flight, once its lock is held. */
export interface WaysToBegin<Result> {
  start(...args: Parameters<typeof startAfresh>): Promise<Result>;
  carryOn(...args: Parameters<typeof carryOn>): Promise<Result | Idle>;
}

const AT_ONCE: WaysToBegin<Outcome> = { start: startAfresh, carryOn };

export async function enterSpec<Result>(
  launch: Launch & { command: RunCommand },
  request: Request,
  how: WaysToBegin<Result>,
): Promise<Result | Idle> {
  const { store } = launch;
  const { id, path } = request.spec;
  using _ = await holdRun(store, id);
  const readTo = store.ledger.end();
  const history = store.load(id);
  const inFlight = await runToContinue(store, history);
  // Approval is given for one call at a time, so `--yes` is not carried over as it is by `resume`.
  if (inFlight) return await how.carryOn({ ...launch, options: { yes: false, ...launch.options } }, inFlight, readTo);
  await using branch = new Branch(store.repository.root, request.branch);
  if (await hasLanded(history, branch, request))
    return { idle: `${id} has already landed, and ${path} has not changed since.`, history };
  if (isFinishedList(request.source)) return { idle: whyIdle(path, request.source) };
  return await how.start(launch, request, branch, history);
}

export async function enterRun<Result>(launch: Launch, id: string, how: WaysToBegin<Result>): Promise<Result | Idle> {
  const { store } = launch;
  using _ = await holdRun(store, id);
  const readTo = store.ledger.end();
  const history = store.load(id);
  return isInFlight(history)
    ? await how.carryOn(launch, history, readTo)
    : { idle: `${id} has already landed.`, history };
}
