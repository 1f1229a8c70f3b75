import { join } from 'node:path';
import { NEVER_SPOKE } from '../../agent/claude.ts';
import { readText } from '../../host/files/files.ts';
import type { Commit } from '../../host/git/objects.ts';
import { couldNotRun } from '../../host/process/step.ts';
import { lastChars, oneLine, printable } from '../../host/text/text.ts';
import type { Cause, EventOf } from '../../ledger/run-events.ts';
import { red } from '../../units/evidence.ts';
import type { Plan } from '../../units/plan/plan.ts';
import { failingCommands } from '../../units/rules/task.ts';
import { proveInFreshCheckout } from '../../units/rules/verification.ts';
import { taskIdOf } from '../../units/unit.ts';
import type { Unmet } from '../../units/verdict.ts';
import { evidenceFor, type Judging } from '../branch/evidence.ts';
import { STALL_LIMIT } from '../decide.ts';
import type { RunWith } from '../run.ts';

/** Says why a unit has stalled. The cause is the first that fits: environment, then code, then decision. */
export async function explainStall(
  run: Judging & RunWith<'work'>,
  head: Commit,
  plan: Plan | undefined,
  unit: string,
  shortfall: Unmet,
): Promise<EventOf<'escalated'>> {
  const attempts = run.history
    .sessionsOf(unit)
    .slice(-STALL_LIMIT)
    .flatMap(({ ended }) => ended ?? []);
  const last = attempts.at(-1);
  const denials = [...new Set(attempts.flatMap(({ denials = [] }) => denials.map((call) => oneLine(call))))];
  // A session that went on working after a denial was not stopped by it.
  const stoppedBy = attempts.every(({ endedOnDenial }) => endedOnDenial) ? last?.deniedTools?.join(', ') : undefined;
  const dirty = unit === 'land' && run.work.isMerging() ? [] : await run.work.dirtyPaths();
  // What `cplat done` turns down stays uncommitted, through no fault of the machine.
  const turnedDown =
    dirty.length > 0
      ? run.history
          .sessionsOf(unit)
          .slice(-STALL_LIMIT)
          .findLast(({ held }) => held)?.held
      : undefined;
  const failing = turnedDown
    ? lastFailure(run, turnedDown)
    : shortfall.red
      ? shortfall
      : await runToSee(run, head, plan, unit);
  const leftOver =
    dirty.length > 0 && `Edits were left uncommitted, and are still in the worktree: ${oneLine(dirty.join(', '))}`;

  const troubles = [
    stoppedBy &&
      'Each session gave up at a denial: look at the permission rules in your claude settings, and at agent.sandbox.',
    !turnedDown && leftOver,
    failing?.red === 'missing' && 'A program that the check or a gate needs is missing.',
    last?.ending === 'silent' && 'The agent fell silent, and was ended after agent.idleTimeout.',
    last?.ending === 'failed' && 'The agent ended with an error.',
  ].filter(Boolean);
  const cause: Cause = troubles.length > 0 ? 'environment' : failing ? 'code' : 'decision';
  const detail = [
    ...troubles,
    ...denials.map((call) => `Denied: ${call}`),
    last?.message === NEVER_SPOKE
      ? NEVER_SPOKE
      : last?.message && `The agent's last message: "${oneLine(last.message, 600)}"`,
    turnedDown ? turnedDown.why : shortfall.why,
    turnedDown && leftOver,
    failing !== shortfall && failing?.why,
  ];
  const reason = `no progress: unit ${unit} after ${STALL_LIMIT} sessions without a commit`;
  return {
    type: 'escalated',
    unit,
    reason: stoppedBy ? `${reason} (denied: ${stoppedBy})` : reason,
    cause,
    detail: detail.filter(Boolean).join('\n'),
  };
}

function lastFailure({ history, journal }: Judging, { red }: EventOf<'session.held'>): Unmet | undefined {
  const gate = red ? history.gates.findLast(({ passed }) => !passed) : undefined;
  if (!gate) return undefined;
  const why = lastChars(printable(readText(join(journal.dir, gate.log ?? '')) ?? '').trim(), 3000);
  return { kind: 'unmet', why, red: couldNotRun(gate) ? 'missing' : 'failed' };
}

/** The rule stops at the first thing missing, such as the tick, so it may not have run anything yet. */
async function runToSee(run: Judging, head: Commit, plan: Plan | undefined, unit: string): Promise<Unmet | undefined> {
  const evidence = evidenceFor(run, head, unit);
  const task = plan?.tasks.find(({ id }) => id === taskIdOf(unit));
  if (!plan || (!task && unit !== 'verification')) return undefined;
  const failures = task
    ? await failingCommands(evidence, plan, task)
    : (await proveInFreshCheckout(evidence, plan)).failures;
  return failures.length > 0 ? red(failures, 'On the committed tree:') : undefined;
}
