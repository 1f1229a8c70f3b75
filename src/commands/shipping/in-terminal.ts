import { humanInterruptGate, type InterruptVerdict } from '../../gates/interrupt.ts';
import { EXIT } from '../../host/errors.ts';
import { Interrupted, interruptibly } from '../../host/process/signals.ts';
import { Secrets } from '../../host/text/secrets.ts';
import { plural } from '../../host/text/text.ts';
import type { EventOf } from '../../ledger/run-events.ts';
import { flagsOf } from '../../supervisor/decide.ts';
import { stopFollowers } from '../../supervisor/queue/after.ts';
import { launchRun } from '../../supervisor/start/enter.ts';
import type { Idle, Launch } from '../../supervisor/start/launch.ts';
import type { History } from '../../supervisor/state/history.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import { statusFromLedger } from '../../supervisor/state/status.ts';
import type { Outcome } from '../../supervisor/supervise.ts';
import { printJson } from '../output.ts';
import { Screen } from '../screen.ts';
import { openStore } from '../store.ts';
import { close, exitCodeOf } from './closing.ts';
import { type RunFlags, typedOptions } from './flags.ts';
import { Narrator } from './narrator.ts';
import { Notifier } from './notifier.ts';

/** A person's answer for the commit at which the run last stopped, with the flags that they were shown. */
export function answerFor(history: History, verdict: Exclude<InterruptVerdict, 'quit'>): EventOf<'approval'> {
  const commit = history.ended?.commit ?? history.lastCommit ?? '';
  return { type: 'approval', verdict, by: 'person', commit, flags: flagsOf(history).map(({ message }) => message) };
}

/** With a `detail`, a run is waiting for something other than an answer. */
export const awaitsAnswer = ({ ended }: History): boolean => ended?.state === 'waiting' && !ended.detail;

export const canAsk = ({ headless, json }: RunFlags): boolean =>
  !headless && !json && process.stdin.isTTY === true && process.stdout.isTTY === true;

/**
 * Runs the supervisor in front of the operator, and resolves to the exit code. The supervisor never asks: it ends as
 * `waiting`, and an answer here starts it again, just as `cplat approve` would. So no lock is held while a question waits.
 */
export function runInTerminal(flags: RunFlags, start: (launch: Launch) => Promise<Outcome | Idle>): Promise<number> {
  const secrets = new Secrets();
  const store = openStore(secrets);
  const screen = new Screen(flags.json ? process.stderr : process.stdout, secrets, flags.headless === true);
  const call = { unit: flags.unit, maxRuns: flags.maxRuns, earlierRuns: flags.earlierRuns };
  const notifier = new Notifier(store, screen);
  const narrator = new Narrator(screen);
  let workedMs = 0;

  async function timed(work: () => Promise<Outcome | Idle>): Promise<Outcome | Idle> {
    const began = performance.now();
    return work().finally(() => {
      workedMs += performance.now() - began;
      screen.settle();
    });
  }

  return interruptibly(async (signal) => {
    const launch: Launch = {
      store,
      secrets,
      signal,
      call,
      listener: flags.quiet ? narrator : notifier.around(narrator),
      options: typedOptions(flags),
    };
    let outcome = await timed(() => start(launch));
    while (!('idle' in outcome) && awaitsAnswer(outcome.history)) {
      const { history } = outcome;
      await showWaiting(store, history, screen);
      const verdict = canAsk(flags) ? await ask(flagsOf(history).length, screen, signal) : 'quit';
      if (verdict instanceof Interrupted) outcome.interrupted = verdict;
      if (verdict instanceof Interrupted || verdict === 'quit') break;
      outcome = await timed(() =>
        launchRun({ ...launch, options: {}, answer: answerFor(history, verdict) }, history.id),
      );
    }

    if ('idle' in outcome) {
      screen.line(outcome.idle);
      if (flags.json)
        printJson(outcome.history ? statusFromLedger(store, outcome.history) : { detail: outcome.idle, units: [] });
      return EXIT.done;
    }
    close(screen, outcome.history, workedMs);
    if (outcome.history.ended?.state === 'denied')
      for (const line of await stopFollowers(store, outcome.history.id)) screen.line(line);
    if (flags.json) printJson(statusFromLedger(store, store.find(outcome.history.id)));
    return outcome.interrupted?.exitCode ?? exitCodeOf(outcome.history, call);
  }).finally(() => notifier.finish());
}

async function showWaiting(store: RunStore, history: History, screen: Screen): Promise<void> {
  const [{ reportOfRun }, { reportFor }] = await Promise.all([
    import('../inspecting/review.ts'),
    import('../report-output.ts'),
  ]);
  const report = { ...(await reportOfRun(store, history, screen.secrets)), standing: 'ready to land' };
  screen.stream.write(`\n${reportFor(screen.stream, report, screen.animated ? {} : { color: false })}\n`);
}

async function ask(flags: number, screen: Screen, signal: AbortSignal): Promise<InterruptVerdict | Interrupted> {
  // They head the report, and may have scrolled out of sight.
  const reminder = flags > 0 ? `Allowing accepts the ${plural(flags, 'flag')} above.\n` : '';
  const legend = 'allow lands it, deny ends the run, skip leaves it built, quit decides later.';
  try {
    return (await humanInterruptGate(`\n${reminder}${legend}`, { unattended: 'quit', output: screen.stream, signal }))
      .verdict;
  } catch (error) {
    if (error instanceof Interrupted) return error;
    throw error;
  }
}
