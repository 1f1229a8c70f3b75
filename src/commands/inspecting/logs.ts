import { basename, join } from 'node:path';
import { EXIT, Refusal } from '../../host/errors.ts';
import { listFolder } from '../../host/files/files.ts';
import { didYouMean } from '../../host/text/suggest.ts';
import type { Stretch } from '../../ledger/entry.ts';
import { endOfWholeLines } from '../../ledger/lines.ts';
import type { StampedEvent } from '../../ledger/run-events.ts';
import { awaitsTurn } from '../../supervisor/queue/queue.ts';
import { runCalled } from '../../supervisor/state/run-names.ts';
import { eventsSinceStart, type RunStore } from '../../supervisor/state/run-store.ts';
import { taskUnit, unitsOf } from '../../units/unit.ts';
import { sendLines, warn } from '../output.ts';
import { latestTask, taskState } from '../running/tasks.ts';
import { openStore } from '../store.ts';
import { paintFor } from '../style.ts';
import { nextLook } from './follow.ts';
import { LogReader, PRE_FLIGHT, TranscriptReader } from './log-reader.ts';
import { type LogItem, logText } from './log-text.ts';

interface LogsFlags {
  run?: string;
  all?: boolean;
  follow?: boolean;
  full?: boolean;
  json?: boolean;
}

function unitCalled(name: string, id: string, events: StampedEvent[]): string {
  const listed = events.flatMap((event) => (event.type === 'units' ? event.units : []));
  const units = [...new Set([PRE_FLIGHT, ...listed, ...unitsOf(undefined)])];
  const unit = [name, taskUnit(name)].find((candidate) => units.includes(candidate));
  if (unit) return unit;
  throw new Refusal(
    `${id} has no unit "${name}".${didYouMean(name, units)}\nList its units: cplat status ${id}\nFor another run: cplat logs --run <run>`,
  );
}

/** The unit that last had a session or escalated, which is the one that a person wants to read about. */
function latestUnit(events: StampedEvent[]): string {
  const event = events.findLast(({ type }) => type === 'session.started' || type === 'escalated');
  return (event && 'unit' in event && event.unit) || PRE_FLIGHT;
}

/** `cplat run` has one session, no units, and a folder like a run's. */
async function* taskLog(store: RunStore, id: string, follow: boolean): AsyncGenerator<Iterable<LogItem>> {
  const dir = store.dirOf(id);
  let reader: TranscriptReader | undefined;
  for (let growing = true; growing; ) {
    growing = follow && taskState(store.ledger, id) === 'running';
    const file = listFolder(dir).find((name) => name.endsWith('.jsonl'));
    if (file) reader ??= new TranscriptReader(join(dir, file), { unit: 'run', session: basename(file, '.jsonl') });
    if (reader) yield reader.unread();
    if (growing) await nextLook();
  }
}

function taskMeant({ ledger }: RunStore, unit: string | undefined, run: string | undefined): string | undefined {
  if (run === undefined) return unit === undefined ? latestTask(ledger) : undefined;
  return runCalled(ledger, run) === undefined && taskState(ledger, run) ? run : undefined;
}

export async function logs(name: string | undefined, flags: LogsFlags): Promise<number> {
  const store = openStore();
  const paint = paintFor(process.stdout);
  let shown = 0;
  const format = (item: LogItem): string => {
    const text = flags.json ? JSON.stringify(item) : logText(item, paint, flags.full === true);
    return shown++ === 0 ? text.replace(/^\n/, '') : text;
  };
  const task = taskMeant(store, name, flags.run);
  if (task !== undefined) {
    for await (const items of taskLog(store, task, flags.follow === true)) if (!(await sendLines(items, format))) break;
    if (shown === 0 && !flags.json) warn(`The task ${task} has no transcript. For a run: cplat logs --run <run>`);
    return EXIT.done;
  }

  const id = store.resolve(flags.run);
  const stretch: Stretch = { start: 0, end: 0, bytesRead: 0 };
  const newEvents = (): StampedEvent[] => {
    Object.assign(stretch, { start: stretch.end, end: endOfWholeLines(store.ledger.path) });
    return eventsSinceStart(store.ledger.readBackward({ run: id }, stretch));
  };
  // Asked before each read, so that what a supervisor wrote as it ended is still shown.
  const mayGrow = (): boolean =>
    flags.follow === true && (store.supervisorPid(id) !== undefined || awaitsTurn(store, id));

  let growing = mayGrow();
  const events = newEvents();
  const named = name === undefined ? undefined : unitCalled(name, id, events);
  const first = named ?? (flags.all ? undefined : latestUnit(events));
  const reader = new LogReader(store, id);
  const only = (unit: string | undefined) => (other: string) => unit === undefined || unit === other;
  let wanted = await sendLines(reader.read(events, only(first)), format);
  while (wanted && growing) {
    await nextLook();
    growing = mayGrow();
    wanted = await sendLines(reader.read(newEvents(), only(named)), format);
  }
  if (shown === 0 && !flags.json) warn(`${first ?? id} has had no session and no gate.`);
  return EXIT.done;
}
