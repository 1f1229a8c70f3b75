import { join } from 'node:path';
import type { Transcript } from '../../agent/transcript.ts';
import type { GateLog } from '../../gates/runner.ts';
import { replaceFile } from '../../host/files/files.ts';
import { describeFailure } from '../../host/process/step.ts';
import type { Journal } from './journal.ts';

/** A session that waits while commands run. They count towards its time, and show in its transcript. */
export interface WaitingSession {
  id: string;
  transcript: Transcript;
  show(activity: string): void;
}

/** Records a unit's commands in the ledger, which also remembers their passes. */
export function gateLog(journal: Journal, unit: string | undefined, session?: WaitingSession): GateLog {
  return {
    hasPassed: (key) => journal.history.hasPassed(key),
    started(name, command) {
      const activity = `${name}: ${command}`;
      if (session) session.show(activity);
      else journal.show({ unit, activity });
    },
    finished(key, result, flaky) {
      const { name, command, passed, exitCode, durationMs } = result;
      const log = passed ? undefined : `gate-${journal.history.gates.length + 1}-${name}.log`;
      if (log) replaceFile(join(journal.dir, log), result.output);
      session?.transcript.add('gate', passed ? `${name}: \`${command}\` passed` : describeFailure(result));
      const outcome = { passed, exitCode, durationMs, log, flaky: flaky || undefined };
      journal.record({ type: 'gate', unit, session: session?.id, name, ...key, ...outcome });
    },
  };
}
