import { EXIT, Refusal } from '../../host/errors.ts';
import { interruptibly } from '../../host/process/signals.ts';
import { ownId } from '../../host/process/table.ts';
import { inOrder } from '../../supervisor/queue/in-order.ts';
import { readQueue } from '../../supervisor/queue/queue.ts';
import { serveQueue } from '../../supervisor/queue/serve.ts';
import { takeTurn } from '../../supervisor/queue/turn.ts';
import { warn } from '../output.ts';
import type { RunFlags } from '../shipping/flags.ts';
import { runInTerminal } from '../shipping/in-terminal.ts';
import { openStore } from '../store.ts';
import { sendQueueSummary } from './notice.ts';

export const SIGNALLED = 128;

/** One queued run, in this process. */
export function turn(run: string, flags: RunFlags): Promise<number> {
  return runInTerminal({ quiet: true, ...flags, headless: true }, (launch) => takeTurn(launch, run));
}

/** What `--detach` leaves running. */
export async function serve(): Promise<number> {
  const store = openStore();
  const { runs, env } = await interruptibly((signal) => serveQueue(store, signal));
  await sendQueueSummary(store, runs, env);
  return EXIT.done;
}

export function reportRefusal(name: string, error: unknown): number {
  if (!(error instanceof Refusal)) throw error;
  warn(`cplat: ${name}: ${error.message}`);
  return EXIT.refused;
}

/** The one exit code of several runs. */
export function exitCodeOfAll(codes: number[]): number {
  const [first = EXIT.done, ...others] = new Set(codes);
  if (others.length === 0) return first;
  return codes.includes(EXIT.failed) || codes.includes(EXIT.refused) ? EXIT.failed : EXIT.waiting;
}

/** Runs what this process has taken up, in front of the operator. */
export async function workThrough({ json }: RunFlags): Promise<number> {
  const store = openStore();
  const codes = new Map<string, number>();
  for await (const run of inOrder(store)) {
    const code = await turn(run, { json }).catch((error: unknown) => reportRefusal(run, error));
    if (code > SIGNALLED) return code;
    codes.set(run, code);
  }
  const summary = await sendQueueSummary(store, [...codes.keys()], {});
  if (summary) warn(`\n${summary}`);
  const paused = readQueue(store).some(({ owner }) => owner === ownId());
  return paused ? EXIT.failed : exitCodeOfAll([...codes.values()]);
}
