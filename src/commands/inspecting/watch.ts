import { EXIT } from '../../host/errors.ts';
import { type Interrupted, interruptibly } from '../../host/process/signals.ts';
import { dollars } from '../../host/text/text.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import type { RunStatus } from '../../supervisor/state/status.ts';
import { send } from '../output.ts';
import { clip, isScreen, localTime, paintFor, widthOf } from '../style.ts';
import { nextLook } from './follow.ts';
import type { Layout } from './status-text.ts';

export interface View {
  /** What `--json` prints. */
  data: unknown;
  runs: RunStatus[];
  text(layout: Layout): string;
}

/** The alternate screen, with no cursor and no wrapping: a frame is then drawn from the top, whatever the last one was. */
const [ENTER, LEAVE] = ['\x1b[?1049h\x1b[?25l\x1b[?7l', '\x1b[?7h\x1b[?25h\x1b[?1049l'];
const [HOME, ERASE_LINE, ERASE_BELOW] = ['\x1b[H', '\x1b[2K', '\x1b[J'];

const isRunning = ({ runs }: View): boolean =>
  runs.some(({ state, detail }) => state === 'running' || (state === 'queued' && !detail));
const layoutNow = (): Layout => ({ paint: paintFor(process.stdout), width: widthOf(process.stdout) });

function frame(view: View): string {
  const layout = { ...layoutNow(), height: Math.max(1, (process.stdout.rows || 24) - 2) };
  const hint = layout.paint('dim', 'Ctrl-C ends this view; the run goes on.');
  const lines = [...view.text(layout).split('\n').slice(0, layout.height), '', hint];
  return `${HOME}${lines.map((line) => ERASE_LINE + line).join('\n')}${ERASE_BELOW}`;
}

function progressLines({ runs }: View): string {
  const line = ({ run, units, spentUsd, activity }: RunStatus): string => {
    const unit = units.find(({ status }) => status === 'running')?.id ?? 'pre-flight';
    return `${clip([...(runs.length > 1 ? [run] : []), unit, dollars(spentUsd), activity ?? ''].join(' '), 70)}\n`;
  };
  return runs.map((status) => (status.state === 'running' ? line(status) : '')).join('');
}

/** Shows what `look` sees until no run in it is running: redrawn on a terminal, and a line for each change elsewhere. */
export function watch(store: RunStore, look: () => View, json: boolean): Promise<number> {
  const redrawn = !json && isScreen(process.stdout);
  const whole = (view: View): string => `${json ? JSON.stringify(view.data) : view.text(layoutNow())}\n`;
  const change = redrawn ? frame : json ? whole : progressLines;
  const signsOf = ({ runs }: View): string =>
    JSON.stringify([
      store.ledger.end(),
      // A queue that is killed writes nothing to say so.
      runs.some(({ state }) => state === 'queued') && Math.floor(Date.now() / 2000),
      ...runs.map(({ run, pid }) => pid && [store.supervisorPid(run), store.readLive(run)]),
    ]);

  return interruptibly(async (signal) => {
    let view = look();
    let [signs, shown] = ['', ''];
    if (isRunning(view) && !json) await send(redrawn ? ENTER : `${whole(view).replace(/\nNext: .*\n$/, '')}\n`);
    const entered = redrawn && isRunning(view);
    try {
      while (isRunning(view) && !signal.aborted) {
        const text = change(view);
        const stamp = json || redrawn ? '' : `${localTime(new Date().toISOString()).slice(11)}  `;
        if (text !== shown && !(await send(text.replace(/^(?=.)/gm, stamp)))) return EXIT.done;
        shown = text;
        await nextLook(signal);
        // Asking git five times a second would slow the run that is being watched.
        const now = signsOf(view);
        if (now !== signs) [signs, view] = [now, look()];
      }
    } finally {
      if (entered) await send(LEAVE);
    }
    await send(`${shown && change === progressLines ? '\n' : ''}${whole(view)}`);
    return signal.aborted ? (signal.reason as Interrupted).exitCode : EXIT.done;
  });
}
