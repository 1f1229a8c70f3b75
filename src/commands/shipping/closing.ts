import { EXIT } from '../../host/errors.ts';
import { dollars, duration, indent, plural, shellQuote, shortSha, tildePath } from '../../host/text/text.ts';
import type { EndState } from '../../ledger/run-events.ts';
import type { Call } from '../../supervisor/decide.ts';
import type { History } from '../../supervisor/state/history.ts';
import { nextCommand } from '../../supervisor/state/status.ts';
import { kindOf } from '../../units/unit.ts';
import type { Screen } from '../screen.ts';
import { excerpt, type Tone } from '../style.ts';

export function exitCodeOf({ ended, checkpoints }: History, { unit }: Call): number {
  if (ended?.state === 'landed' || ended?.state === 'built' || (unit !== undefined && checkpoints.has(unit)))
    return EXIT.done;
  return ended?.state === 'waiting' ? EXIT.waiting : EXIT.failed;
}

/** How the run stands, with time, diffstat and dollars, and what to type next. */
export function close(screen: Screen, history: History, elapsedMs: number): void {
  const { id, ended, escalation, started, approval } = history;
  const state = ended?.state ?? 'stopped';
  const flags = history.checkpoints.get('verification')?.flags?.length ?? 0;
  const awaited =
    approval?.verdict === 'allow' && ended?.detail
      ? 'is approved, but cannot land yet'
      : `waits for approval${flags > 0 ? `, with ${plural(flags, 'flag')}` : ''}`;
  const headlines: Record<EndState, [Tone, string, string]> = {
    landed: ['green', 'Landed', `${id} on ${started.base}`],
    built: ['green', 'Built', `${id} on ${started.branch}`],
    waiting: ['yellow', 'Waiting:', `${id} ${awaited}`],
    stopped: ['yellow', 'Stopped', id],
    denied: ['red', 'Denied', `${id}; ${started.branch} is kept`],
    escalated: ['red', 'Escalated', `${id} (${escalation?.cause})`],
  };
  const [tone, word, rest] = headlines[state];
  const figures = [duration(elapsedMs), ended?.diffstat, dollars(history.spent.usd)].filter(Boolean).join(' · ');
  screen.line('');
  screen.line(`${rest} · ${figures}${history.pr.url ? ` · ${history.pr.url}` : ''}`, [tone, word]);
  const why = escalation?.detail && screen.animated ? excerpt(escalation.detail, 'cplat logs') : escalation?.detail;
  for (const detail of [escalation?.reason, why, ended?.detail]) if (detail) screen.line(indent(detail));
  screen.line(nextSteps(history, state).join('\n'));
}

function nextSteps(history: History, state: EndState): string[] {
  const { id, escalation, started, ready, options } = history;
  const next = `Next: ${nextCommand(history, state)}`;
  if (state === 'landed')
    return [
      options.pr
        ? 'Next: git pull'
        : `Next: git log --stat ${shortSha(ready?.origin ?? '')}..${shellQuote(started.base)}`,
    ];
  if (state === 'waiting')
    return [`${next}\n  or: cplat deny ${id} [--reason "<what to change>"]`, `  to read it first: cplat review ${id}`];
  if (state === 'built') return [`The branch is checked out in ${tildePath(started.worktree)}`, next];
  if (
    state !== 'escalated' ||
    !escalation?.unit ||
    escalation.cause === 'platform' ||
    escalation.reason.startsWith('budget')
  )
    return [next];
  // It is GitHub or a colleague that holds the run up, and no session can change that.
  if (options.pr && escalation.unit === 'land' && history.sessionsOf('land').length === 0) return [next];
  // Each names the run: by the morning, a later one may be the latest.
  const unit = shellQuote(escalation.unit);
  const skip =
    kindOf(escalation.unit) === 'task' && escalation.cause !== 'environment'
      ? [`  or drop it:     cplat skip ${unit} --run ${id}`]
      : [];
  return [
    next,
    `  first look:     cplat logs ${unit} --run ${id}`,
    `  or give a hint: cplat note "<text>" --run ${id}`,
    `  or step in:     cplat open ${id}`,
    ...skip,
  ];
}
