import { setTimeout as sleep } from 'node:timers/promises';
import { Interrupted, SIGNALS, type SignalName, unlessAborted } from '../host/process/signals.ts';

// A library is a guest in its process. One set of listeners serves all calls in flight, and goes with the last of them.

const calls = new Map<AbortController, Promise<unknown>>();
let interruption: { error: Interrupted; over: Promise<void> } | undefined;

/** Ctrl-C reaches the agent's own processes too, and they may still be writing. */
const AGENT_GRACE_MS = 1000;

/** signal-exit, which execa and many others load, listens only to end the process once it is the last listener. */
function passiveListeners(): number {
  const emitters = [
    Reflect.get(globalThis, Symbol.for('signal-exit emitter')),
    Reflect.get(process, '__signal_exit_emitter__'),
  ];
  return emitters.reduce((sum, emitter) => sum + (emitter?.count ?? 0), 0);
}

function interrupt(received: string): void {
  const signal = received as SignalName;
  const hostHandles = process.listenerCount(signal) > 1 + passiveListeners();
  // To a program that listens for them, these two mean "reload" or "report", not "stop".
  if (interruption || (hostHandles && (signal === 'SIGHUP' || signal === 'SIGQUIT'))) return;
  const error = new Interrupted(signal);
  interruption = { error, over: handBack(hostHandles ? undefined : signal) };
  for (const call of calls.keys()) call.abort(error);
}

/** No call returns before all have tidied up, since the first to do so may end the process. */
async function handBack(fatal: SignalName | undefined): Promise<void> {
  while (calls.size > 0) await Promise.allSettled(calls.values());
  if (fatal) {
    process.kill(process.pid, fatal);
    // A listener hears of it only on a later turn of the event loop.
    await sleep(100);
  }
  interruption = undefined;
}

/**
 * While `work` runs, a signal aborts it so that it can tidy up. The signal then does what it would have done: it ends
 * the process or, where the program has a handler of its own, leaves that to it, and the call rejects with `Interrupted`.
 */
export async function borrowSignals<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const call = new AbortController();
  // First in line, so that a handler added with `once` is still there to be counted.
  if (calls.size === 0) for (const signal of SIGNALS) process.prependListener(signal, interrupt);
  if (interruption) call.abort(interruption.error);
  const working = work(call.signal).finally(() => {
    calls.delete(call);
    if (calls.size === 0) for (const signal of SIGNALS) process.off(signal, interrupt);
  });
  calls.set(call, working);
  return working.finally(() => interruption?.over);
}

/** A callback cannot be stopped. After a signal it gets a moment to end by itself, and is then left behind. */
export async function awaitAgent(working: Promise<string>, signal: AbortSignal): Promise<string> {
  try {
    return await unlessAborted(working, signal);
  } finally {
    if (signal.aborted) {
      const grace = new AbortController();
      await Promise.race([working, sleep(AGENT_GRACE_MS, undefined, { signal: grace.signal })]).catch(() => {});
      grace.abort();
    }
  }
}
