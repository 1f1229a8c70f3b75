import { awakeMs } from '../../../host/process/clock.ts';
import { duration } from '../../../host/text/text.ts';
import type { Escalation, RunWith } from '../../run.ts';
import { backoffMs, Outage, pause } from './patience.ts';
import { behind, type Step } from './step.ts';

/** Slower than doubling, so that a result is never seen much later than it came. */
const POLL_GROWTH = 1.3;

export interface Wait {
  commit: string;
  /** Waits of one kind on one commit share a deadline. */
  kind: string;
  reason: string;
  /** `ciTimeout` caps it, and stands in for it. */
  limitMs?: number;
  hasNews: () => Promise<boolean>;
}

/** Waits for GitHub. No session runs meanwhile, so it costs no budget. */
export class Waits {
  /** When each wait of this call runs out, by the clock that stands still while the machine sleeps. */
  readonly #deadlines = new Map<string, { until: number; ms: number }>();

  constructor(readonly run: RunWith<'config' | 'journal' | 'signal'>) {}

  /** The step that waits. Once time is up, it throws what `giveUp` makes, or without that is undefined. */
  step(wait: Wait): Step | undefined;
  step(wait: Wait, giveUp: (waited: string) => Escalation): Step;
  step({ commit, kind, reason, limitMs = Infinity, hasNews }: Wait, giveUp?: (waited: string) => Escalation) {
    const { journal, config } = this.run;
    const key = `${commit} ${kind}`;
    const known = this.#deadlines.get(key);
    const ms = known?.ms ?? Math.min(limitMs, config.ciTimeoutMs);
    const until = known?.until ?? awakeMs() + ms;
    if (known ? awakeMs() >= until : ms <= 0) {
      if (giveUp) throw giveUp(duration(ms));
      return undefined;
    }
    return behind(() => {
      this.#deadlines.set(key, { until, ms });
      if (!known)
        journal.record({ type: 'pr.waiting', commit, reason, until: new Date(Date.now() + ms).toISOString() });
      journal.show({ unit: 'land', activity: reason });
      return this.#poll(hasNews, until);
    });
  }

  /** Returns when there is news, when time is up, or when the operator has asked to stop. */
  async #poll(hasNews: Wait['hasNews'], until: number): Promise<void> {
    const { journal, history, signal } = this.run;
    for (let polls = 0; ; polls++) {
      const next = Math.min(awakeMs() + backoffMs(polls, POLL_GROWTH), until);
      do {
        await pause(Math.min(next - awakeMs(), 500), signal);
        journal.absorbSteering();
        if (history.stop !== 'no') return;
      } while (awakeMs() < next);
      if (awakeMs() >= until) return;
      try {
        if (await hasNews()) return;
      } catch (error) {
        if (!(error instanceof Outage)) throw error;
        journal.log.warn({ err: error }, 'could not look at GitHub');
      }
    }
  }
}
