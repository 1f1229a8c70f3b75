import { messageOf } from '../../host/errors.ts';
import type { Env } from '../../host/process/job.ts';
import { type Command, runCommand } from '../../host/process/run.ts';
import { oneLine } from '../../host/text/text.ts';
import type { StampedEvent } from '../../ledger/run-events.ts';
import { describeWait } from '../../supervisor/state/endings.ts';
import type { History } from '../../supervisor/state/history.ts';
import type { RunListener } from '../../supervisor/state/journal.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import type { Screen } from '../screen.ts';

/** The run goes on meanwhile; this is the longest that a notifier can keep cplat from exiting. */
const TIMEOUT_MS = 5000;

function newsOf(event: StampedEvent, { started }: History): string | undefined {
  if (event.type === 'escalated') return `escalated: ${event.reason}`;
  if (event.type === 'wait') return `paused: ${describeWait(event)}`;
  if (event.type !== 'run.ended') return undefined;
  if (event.state === 'landed') return `landed on ${started.base}`;
  if (event.state === 'built') return `is built on ${started.branch}`;
  return event.state === 'waiting' ? `waits${event.detail ? `: ${event.detail}` : ' for approval'}` : undefined;
}

/** The message is an argument, never part of a script. It starts with a word of ours, so it cannot pass for an option. */
function desktopCommand(message: string): Command {
  if (process.platform !== 'darwin') {
    // Notification servers read the body as markup, and the summary as text.
    return ['notify-send', '--app-name=cplat', message];
  }
  const script = ['on run argv', 'display notification (item 1 of argv) with title "cplat"', 'end run'];
  return ['osascript', ...script.flatMap((line) => ['-e', line]), message];
}

/** To the desktop, or to the `notify` command if `setting` is one. Resolves to what went wrong with the command. */
export async function sendNotice(
  setting: string | false | undefined,
  { message, entry, cwd, env }: { message: string; entry: unknown; cwd: string; env?: Env },
): Promise<string | undefined> {
  if (setting === false) return undefined;
  if (!setting) return void (await runCommand(desktopCommand(message), { cwd: '/', env, timeoutMs: TIMEOUT_MS }));
  const { passed, timedOut, exitCode, output } = await runCommand(setting, {
    cwd,
    env: { ...env, CPLAT_MESSAGE: message },
    pipes: { stdin: true, stdout: true },
    input: `${JSON.stringify(entry)}\n`,
    timeoutMs: TIMEOUT_MS,
  });
  if (passed) return undefined;
  return timedOut
    ? `was ended after ${TIMEOUT_MS / 1000}s`
    : `exited ${exitCode ?? 'by a signal'}${output && `: ${output}`}`;
}

/** Tells an operator who is away that a run has finished, or needs them. Nothing here can fail the run. */
export class Notifier {
  #setting: string | false | undefined;
  /** An outage is waited out in many steps, and is news only once. */
  #pausedFor: string | undefined;
  readonly #sending: Promise<string | undefined>[] = [];

  constructor(
    readonly store: RunStore,
    readonly screen: Screen,
  ) {}

  /** Passes everything on to `listener`, and listens in. */
  around(listener: RunListener): RunListener {
    return {
      begin: (history, facts) => {
        this.#setting = facts.notify;
        listener.begin(history, facts);
      },
      event: (event, history) => {
        listener.event(event, history);
        this.#hear(event, history);
      },
      activity: (live) => listener.activity(live),
    };
  }

  /** Waits for the notifications under way, and says which failed. */
  async finish(): Promise<void> {
    for (const failure of new Set(await Promise.all(this.#sending))) {
      if (failure) this.screen.line(`notify ${failure}`, ['yellow', '!']);
    }
  }

  #hear(event: StampedEvent, history: History): void {
    const repeated = event.type === 'wait' && history.setbacks.length > 1 && event.reason === this.#pausedFor;
    if (event.type === 'wait') this.#pausedFor = event.reason;
    const news = repeated ? undefined : newsOf(event, history);
    if (news === undefined || this.#setting === false) return;
    const message = oneLine(this.screen.secrets.redact(`Run ${history.id} ${news}`), 400);
    this.#sending.push(this.#send(message, event, history).catch((error: unknown) => `failed: ${messageOf(error)}`));
  }

  /** Resolves to what went wrong, if anything did. */
  async #send(message: string, { type }: StampedEvent, history: History): Promise<string | undefined> {
    const { stream, secrets } = this.screen;
    if (!this.#setting && !stream.isTTY) return undefined;
    // As stored, which is with its secrets taken out.
    const [entry] = this.store.ledger.readBackward({ run: history.id, typePrefix: type });
    // A desktop may drop a notice without a word, and over ssh there is none.
    if (!this.#setting) stream.write('\x07');
    const failure = await sendNotice(this.#setting, { message, entry, cwd: this.store.operatorsRoot(history) });
    return failure && oneLine(secrets.redact(failure));
  }
}
