import type { Logger } from 'pino';
import { openLog } from '../../host/files/log.ts';
import type { Owner } from '../../host/sandbox/private-git.ts';
import type { Secrets } from '../../host/text/secrets.ts';
import { oneLine } from '../../host/text/text.ts';
import type { EventOf, RunEvent, StampedEvent } from '../../ledger/run-events.ts';
import { History } from './history.ts';
import { asRunEvent, type Live, type RunStore } from './run-store.ts';

/** Whoever shows a run to the operator. */
export interface RunListener {
  /** The pre-flight's static checks have passed, and work begins. */
  begin(
    history: History,
    facts: {
      /** Undefined when the call expects to start no session. */
      account: string | undefined;
      /** The operator has edited the spec since the run began. */
      specChanged?: boolean;
      logDir: string;
      confined: boolean;
      /** As in cplat.yaml. */
      notify: string | false | undefined;
      rules: EventOf<'run.ready'>['rules'];
      budget: EventOf<'units'>['budget'];
    },
  ): void;
  event(event: StampedEvent, history: History): void;
  activity(live: Live): void;
}

export const SILENT: RunListener = { begin() {}, event() {}, activity() {} };

/** The only entries that the supervisor takes from other processes while it runs. */
const STEERING = new Set(['note', 'skip', 'stop']);
/** Losing one of these to a power cut costs a repeated command and nothing else. */
const REPEATABLE = new Set(['gate', 'units']);

/** Writes a run's entries, and keeps its history up to date with them. */
export class Journal {
  readonly dir: string;
  readonly log: Logger;
  #readTo: number;

  constructor(
    readonly store: RunStore,
    readonly history: History,
    readonly secrets: Secrets,
    readonly listener: RunListener,
    readTo: number,
  ) {
    this.dir = store.dirOf(history.id);
    this.log = openLog(this.dir, secrets);
    this.#readTo = readTo;
  }

  static start(store: RunStore, id: string, started: EventOf<'run.started'>, earlier?: History): History {
    const { at } = store.ledger.append({ run: id, ...started, fromQueue: earlier?.queued && true });
    // Notes that no session has had the chance to read.
    for (const text of earlier && !earlier.ready ? earlier.notes : [])
      store.ledger.append({ run: id, type: 'note', text });
    return new History(id, started, at);
  }

  /** For the sandbox, which saves the commits that no branch will hold. */
  get owner(): Owner {
    return { id: this.history.id, onSaved: (ref, what) => this.record({ type: 'saved', ref, what }) };
  }

  /** Stores the event before anything can act on it. */
  record(event: RunEvent): void {
    const { at } = this.store.ledger.append(
      { run: this.history.id, ...event },
      { durable: !REPEATABLE.has(event.type) },
    );
    this.#apply({ ...event, at });
  }

  /** Takes in what the operator has said from another terminal. */
  absorbSteering(): void {
    const entries = this.store.ledger.read({ run: this.history.id }, this.#readTo);
    for (let next = entries.next(); ; next = entries.next()) {
      if (next.done) {
        this.#readTo = next.value;
        return;
      }
      const event = STEERING.has(next.value.type) ? asRunEvent(next.value) : undefined;
      if (event) this.#apply(event);
    }
  }

  /** Says what is happening now, on this terminal and to `cplat status`. */
  show(live: Live): void {
    const shown = { ...live, activity: oneLine(this.secrets.redact(live.activity)) };
    this.listener.activity(shown);
    try {
      this.store.writeLive(this.history.id, shown);
    } catch (error) {
      this.log.warn({ err: error }, 'could not write the live state');
    }
  }

  #apply(event: StampedEvent): void {
    this.history.apply(event);
    this.listener.event(event, this.history);
  }
}
