import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { TRANSCRIPT_KINDS } from '../../agent/transcript.ts';
import { parseJson, readText } from '../../host/files/files.ts';
import { printable } from '../../host/text/text.ts';
import { blocksForward, linesOf } from '../../ledger/lines.ts';
import type { EventOf, StampedEvent } from '../../ledger/run-events.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import type { LogItem } from './log-text.ts';

/** What the gates that run on the base go by, since they belong to no unit. */
export const PRE_FLIGHT = 'pre-flight';

const REPEAT_CHARS = 200;

const lineSchema = z.object({ at: z.string(), kind: z.enum(TRANSCRIPT_KINDS), text: z.string() });

/** One session's transcript, read as far as it has been written. */
export class TranscriptReader {
  #offset = 0;

  constructor(
    readonly path: string,
    readonly about: Pick<LogItem, 'unit' | 'session'>,
  ) {}

  *unread(): Generator<LogItem> {
    for (const block of blocksForward(this.path, this.#offset)) {
      this.#offset = block.offset + block.bytes.length;
      for (const { text } of linesOf(block)) {
        const { data } = lineSchema.safeParse(parseJson(text));
        if (data) yield { ...data, ...this.about };
      }
    }
  }
}

/** Turns a run's events into its log: each session's transcript, and the gates that ran between sessions. */
export class LogReader {
  readonly #attempts = new Map<string, number>();
  #open: TranscriptReader | undefined;
  #lastOutput = '';

  constructor(
    readonly store: RunStore,
    readonly id: string,
  ) {}

  /** What `events` add for the units that are wanted, and what the open session has written since the last call. */
  *read(events: StampedEvent[], wanted: (unit: string) => boolean): Generator<LogItem> {
    for (const event of events) {
      const unit = ('unit' in event && event.unit) || PRE_FLIGHT;
      if (event.type === 'session.started') this.#attempts.set(unit, (this.#attempts.get(unit) ?? 0) + 1);
      if (wanted(unit)) yield* this.#itemsOf(event, unit);
    }
    if (this.#open) yield* this.#open.unread();
  }

  *#itemsOf(event: StampedEvent, unit: string): Generator<LogItem> {
    const { at } = event;
    if (this.#open) yield* this.#open.unread();
    if (event.type === 'session.started') {
      const { session } = event;
      this.#open = new TranscriptReader(this.store.transcriptPath(this.id, basename(session)), { unit, session });
      yield { at, unit, session, kind: 'session', text: `session ${this.#attempts.get(unit)}` };
    } else if (event.type === 'session.ended' && this.#open && !existsSync(this.#open.path)) {
      yield { at, unit, session: event.session, kind: 'notice', text: 'Its transcript has been removed.' };
    } else if (event.type === 'gate' && !event.session) {
      const { name, command, passed, exitCode, log } = event;
      const output = (log && readText(join(this.store.dirOf(this.id), basename(log)))) ?? '';
      this.#lastOutput = printable(output).trim().slice(-REPEAT_CHARS);
      const ending = passed ? 'passed' : exitCode === null ? 'was ended' : `exited ${exitCode}`;
      yield { at, unit, kind: 'gate', text: `${name}: \`${command}\` ${ending}\n${output}`.trimEnd() };
    } else if (event.type === 'escalated') {
      yield { at, unit, kind: 'escalated', text: this.#withoutRepeat(event) };
    }
  }

  /** A stall's detail ends with the output of the gate that was shown just above it. */
  #withoutRepeat({ reason, detail = '' }: EventOf<'escalated'>): string {
    const repeats = this.#lastOutput !== '' && detail.endsWith(this.#lastOutput);
    return `${reason}\n${repeats ? detail.replace(/(` exited \d+)\n.*/s, '$1') : detail}`.trimEnd();
  }
}
