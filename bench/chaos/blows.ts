// When and how the crash campaign strikes.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { kill, processesOf } from '../../test/support/processes.ts';
import type { Rig } from '../../test/support/rig.ts';

export interface Manner {
  everything?: boolean;
  signal?: NodeJS.Signals;
}

export type Blow = Manner & { entries: number; delayMs: number; soon: boolean; awaitQuiet: boolean };

export interface Round {
  /** Where each kill fell. */
  phases: string[];
  quietMs: number[];
  problems: string[];
  tree?: string;
}

export const blow: fc.Arbitrary<Blow> = fc.noBias(
  fc.record({
    entries: fc.integer({ min: 0, max: 5 }),
    /** Cubed, since most of the narrow windows lie just after an entry. */
    delayMs: fc.integer({ min: 0, max: 80 }).map((step) => (step / 10) ** 3),
    /** The pre-flight and the landing are over in a moment, and would seldom be hit by chance. */
    soon: fc.integer({ min: 0, max: 3 }).map(Boolean),
    /** Otherwise the next supervisor races the watchdog of the last. */
    awaitQuiet: fc.boolean(),
  }),
);

export function entriesOf(rig: Rig) {
  const path = join(rig.repo, '.git/cplat/ledger.jsonl');
  return existsSync(path) ? readFileSync(path, 'utf8').split('\n').length - 1 : 0;
}

const QUEUEING = ['run.queued', 'run.taken'];

/** Of the run that was last worked on. */
export function phaseOf(rig: Rig) {
  const all = entriesOf(rig) > 0 ? rig.ledger() : [];
  const run = all.findLast(({ type }) => !QUEUEING.includes(type))?.run;
  const entries = all.filter((entry) => entry.run === run);
  const last = (type: string) => entries.findLastIndex((entry) => entry.type === type);
  if (last('run.ready') < 0) return 'pre-flight';
  if (entries.some(({ type, unit }) => type === 'checkpoint' && unit === 'verification')) return 'landing';
  return last('session.started') > last('session.ended') ? 'session' : 'between sessions';
}

/** Halted first, so that none of them sees another die and tidies up. */
export function killEverything(rig: Rig) {
  for (const signal of ['SIGSTOP', 'SIGKILL'] as const) for (const { pid } of processesOf(rig)) kill(pid, signal);
}
