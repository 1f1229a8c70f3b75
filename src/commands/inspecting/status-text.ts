import { existsSync } from 'node:fs';
import { dollars, indent, oneLine, plural, printable, shortSha, tildePath } from '../../host/text/text.ts';
import { describeTokens } from '../../ledger/tokens.ts';
import type { RunStatus } from '../../supervisor/state/status.ts';
import type { UnitRow } from '../../units/units-file.ts';
import { bar, clip, excerpt, localTime, type Paint, type Tone, wrap } from '../style.ts';

export interface Layout {
  paint: Paint;
  width: number;
  /** On a screen that is redrawn, the units that do not fit are counted instead of listed. */
  height?: number;
}

const STATE_TONES: Record<RunStatus['state'], Tone> = {
  running: 'cyan',
  queued: 'cyan',
  stopped: 'yellow',
  waiting: 'yellow',
  escalated: 'red',
  denied: 'red',
  built: 'green',
  landed: 'green',
};
const MARKS: Record<UnitRow['status'], [Tone, string]> = {
  done: ['green', '✓'],
  running: ['cyan', '▸'],
  skipped: ['dim', '-'],
  open: ['dim', '·'],
};
const LONGEST_UNIT = 36;
const BAR_CELLS = 20;

function finished({ units }: RunStatus): number {
  return units.filter(({ status }) => status === 'done' || status === 'skipped').length;
}

function unitLines({ units, escalation }: RunStatus, paint: Paint): string[] {
  const column = Math.min(
    LONGEST_UNIT,
    units.reduce((most, { id }) => Math.max(most, id.length), 14),
  );
  return units.map(({ id, status, sessions, stalls, commit }) => {
    const mark = escalation?.unit === id && status === 'open' ? paint('red', '✗') : paint(...MARKS[status]);
    const tries = sessions > 0 ? `${plural(sessions, 'session')}${stalls > 0 ? `, ${stalls} stalled` : ''}` : '';
    const sha = commit && status === 'done' ? shortSha(commit) : '';
    return `${mark} ${oneLine(id, column).padEnd(column)}  ${status.padEnd(7)}  ${sha.padEnd(7)}  ${tries}`.trimEnd();
  });
}

/** At most `room` lines, around the unit at `focus`. */
function around(lines: string[], focus: number, room: number, paint: Paint): string[] {
  if (lines.length <= room) return lines;
  const count = Math.max(1, room - 2);
  const from = Math.max(0, Math.min(focus - Math.floor(count / 2), lines.length - count));
  const more = (hidden: number, where: string): string[] =>
    hidden > 0 ? [paint('dim', `  ${plural(hidden, 'unit')} ${where}`)] : [];
  return [...more(from, 'before'), ...lines.slice(from, from + count), ...more(lines.length - from - count, 'after')];
}

function spendLines({ spent, budget, tokens }: RunStatus, paint: Paint): string[] {
  const counted = describeTokens(tokens);
  if (!budget) return [`spent     ${dollars(spent.usd)}`];
  const share = budget.usd === undefined ? spent.minutes / budget.minutes : spent.usd / budget.usd;
  const cap = budget.usd === undefined ? 'at API prices, on a subscription' : `of ${dollars(budget.usd)}`;
  return [
    `spent     ${bar(share, BAR_CELLS, paint, share > 0.8 ? 'yellow' : 'cyan')}  ${dollars(spent.usd)} ${cap}`,
    `          ${Math.round(spent.minutes)} of ${budget.minutes} minutes, ${spent.sessions} of ${budget.sessions} sessions`,
    ...(counted ? [`tokens    ${counted}`] : []),
  ];
}

function explanation({ run, escalation, detail, flags, state }: RunStatus): string[] {
  return [
    escalation && `Escalated (${escalation.cause}): ${escalation.reason}`,
    escalation?.detail && indent(excerpt(escalation.detail, `cplat logs --run ${run}`)),
    detail && (state === 'stopped' ? `Stopped: ${detail}` : detail),
    ...flags.map(({ message }) => `Flagged: ${message}`),
  ].filter((line): line is string => !!line);
}

export function statusText(status: RunStatus, { paint, width, height = Infinity }: Layout): string {
  const { run, state, units, activity, next } = status;
  const fit = (text: string): string => wrap(printable(text), width, 4);
  const progress = `${finished(status)} of ${plural(units.length, 'unit')}`;
  const name = oneLine(run, Math.max(20, width - state.length - progress.length - 4));
  const head = [
    `${paint('bold', name)}  ${paint(STATE_TONES[state], state)}  ${progress}`,
    paint('dim', fit(`${status.command} ${status.spec}: ${status.branch} → ${status.base}`)),
    '',
  ];
  // A path that is cut or broken is of no use, and `cplat open` needs none.
  const worktree = `worktree  ${printable(tildePath(status.worktree))}`;
  const why = explanation(status).map(fit);
  const readFirst = state === 'waiting' ? `cplat review ${run}\nthen: ` : '';
  const foot = [
    '',
    ...(activity ? [`now       ${clip(activity, Math.max(10, width - 10))}`] : []),
    ...spendLines(status, paint),
    ...(status.pr ? [`pr        ${printable(status.pr.url)}`] : []),
    ...(state !== 'running' && existsSync(status.worktree) && worktree.length <= width ? [worktree] : []),
    ...(why.length > 0 ? ['', ...why] : []),
    ...(next && height === Infinity ? ['', printable(`Next: ${readFirst}${next}`)] : []),
  ];
  const room = height - [...head, ...foot].join('\n').split('\n').length;
  return [...head, ...around(unitLines(status, paint), finished(status), room, paint), ...foot].join('\n');
}

/** A line for each run. */
export function runsText(runs: RunStatus[], { paint, width }: Layout): string[] {
  const longest = runs.reduce((most, { run }) => Math.max(most, run.length), 3);
  // A run's id is typed into the next command, so it is never cut; the start time gives way instead.
  const dated = longest + 48 <= width;
  const row = (run: string, state: string, units: string, spent: string, started: string): string =>
    `${run.padEnd(longest)}  ${state}  ${units.padStart(7)}  ${spent.padStart(8)}${dated ? `  ${started}` : ''}`;
  return [
    paint('dim', row('run', 'state'.padEnd(9), 'units', 'spent', 'started')),
    ...runs.map((status) =>
      row(
        oneLine(status.run),
        paint(STATE_TONES[status.state], status.state.padEnd(9)),
        status.command === 'run' ? 'task' : `${finished(status)}/${status.units.length}`,
        dollars(status.spentUsd),
        localTime(status.startedAt).slice(0, 16),
      ),
    ),
  ];
}
