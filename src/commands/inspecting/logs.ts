import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { EXIT, Refusal } from '../../host/errors.js';
import { ifPresent } from '../../host/files.js';
import { didYouMean } from '../../host/suggest.js';
import type { Stretch } from '../../ledger/entry.js';
import { endOfWholeLines } from '../../ledger/lines.js';
import type { StampedEvent } from '../../ledger/run-events.js';
import { runCalled } from '../../supervisor/run-names.js';
import { eventsSinceStart, type RunStore } from '../../supervisor/run-store.js';
import { taskUnit, unitsOf } from '../../units/unit.js';
import { sendLines, warn } from '../output.js';
import { openStore } from '../store.js';
import { paintFor } from '../style.js';
import { nextLook } from './follow.js';
import { LogReader, PRE_FLIGHT, TranscriptReader } from './log-reader.js';
import { type LogItem, logText } from './log-text.js';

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
function oneShotTranscripts(store: RunStore, name: string | undefined): TranscriptReader[] {
  if (name === undefined || runCalled(store.ledger, name) !== undefined) return [];
  const dir = store.dirOf(basename(name));
  const files = (ifPresent(() => readdirSync(dir)) ?? []).filter((file) => file.endsWith('.jsonl'));
  return files.map((file) => new TranscriptReader(join(dir, file), { unit: 'run', session: basename(file, '.jsonl') }));
}

export async function logs(name: string | undefined, flags: LogsFlags): Promise<number> {
  const store = openStore();
  const paint = paintFor(process.stdout);
  let shown = 0;
  const format = (item: LogItem): string => {
    const text = flags.json ? JSON.stringify(item) : logText(item, paint, flags.full === true);
    return shown++ === 0 ? text.replace(/^\n/, '') : text;
  };
  const oneShot = oneShotTranscripts(store, flags.run);
  for (const transcript of oneShot) await sendLines(transcript.unread(), format);
  if (oneShot.length > 0) return EXIT.done;

  const id = store.resolve(flags.run);
  const stretch: Stretch = { start: 0, end: 0, bytesRead: 0 };
  const newEvents = (): StampedEvent[] => {
    Object.assign(stretch, { start: stretch.end, end: endOfWholeLines(store.ledger.path) });
    return eventsSinceStart(store.ledger.readBackward({ run: id }, stretch));
  };
  // Asked before each read, so that what a supervisor wrote as it ended is still shown.
  const mayGrow = (): boolean => flags.follow === true && store.supervisorPid(id) !== undefined;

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
