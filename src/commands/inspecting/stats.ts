import { EXIT, Refusal } from '../../host/errors.ts';
import { collectGarbage } from '../../host/process/runtime.ts';
import { dollars, oneLine, plural } from '../../host/text/text.ts';
import { type Stats, statsOf } from '../../ledger/stats.ts';
import { describeTokens } from '../../ledger/tokens.ts';
import { send } from '../output.ts';
import { bar, type Paint, paintFor } from '../style.ts';
import { type LedgerFlags, openLedger, readSince } from './ledger-input.ts';

const BAR_CELLS = 20;
const LONGEST_LABEL = 32;
const COLLECT_EVERY = 10_000;

type Row = [label: string, amount: number, figure: string];

const percent = (share: number | null): string => `${Math.round((share ?? 0) * 100)}%`;

function statsText(stats: Stats, paint: Paint): string {
  const { runs, states, spentUsd, notLandedUsd, usdPerLandedRun, escalations } = stats;
  if (runs === 0) return 'There is no run to add up.\nStart one: cplat ship <spec>';
  const counts = (byName: Record<string, number>): Row[] =>
    Object.entries(byName).flatMap(([name, count]): Row[] => (count > 0 ? [[name, count, `${count}`]] : []));
  const units = stats.costliestUnits.map(
    ({ run, unit, usd, sessions }): Row => [
      oneLine(`${oneLine(run, LONGEST_LABEL - Math.min(unit.length, 16) - 1)} ${unit}`, LONGEST_LABEL),
      usd,
      `${dollars(usd)}, ${plural(sessions, 'session')}`,
    ],
  );
  const column = Math.max(12, ...units.map(([label]) => label.length));
  const chart = (title: string, summary: string, rows: Row[], whole: number): string =>
    [
      `${paint('bold', title)}  ${summary}`.trimEnd(),
      ...rows.map(
        ([label, amount, figure]) => `  ${label.padEnd(column)}  ${bar(amount / whole, BAR_CELLS, paint)}  ${figure}`,
      ),
    ].join('\n');

  const escalated = Object.values(escalations).reduce((total, count) => total + count, 0);
  const landedUsd = spentUsd - notLandedUsd;
  const perLanded = usdPerLandedRun === null ? '' : `, ${dollars(usdPerLandedRun)} per landed run`;
  const spend: Row[] = [
    ['landed', landedUsd, dollars(landedUsd)],
    ['did not land', notLandedUsd, `${dollars(notLandedUsd)}, ${percent(stats.notLandedShare)}`],
  ];
  return [
    chart(
      'Finish rate',
      `${percent(stats.finishRate)} of ${plural(runs, 'run')} landed or built`,
      counts(states),
      runs,
    ),
    chart('Spend', `${dollars(spentUsd)}${perLanded}`, spend, spentUsd),
    chart('Tokens', describeTokens(stats.tokens) ?? 'none counted', [], 0),
    chart('Escalations', escalated > 0 ? `${escalated}, by cause` : 'none', counts(escalations), escalated),
    ...(units[0] ? [chart('Costliest units', '', units, units[0][1])] : []),
    ...(stats.approximate ? ['So many runs overlap that some were counted in two parts.'] : []),
  ].join('\n\n');
}

function* collecting<T>(items: Iterable<T>): Generator<T> {
  let count = 0;
  for (const item of items) {
    if (++count % COLLECT_EVERY === 0) collectGarbage();
    yield item;
  }
}

export async function stats(_: string, flags: LedgerFlags): Promise<number> {
  const { unit, type, lines, follow, since, json } = flags;
  if (unit || type || lines !== undefined || follow)
    throw new Refusal('ledger stats takes only --since and --json.\nType: cplat ledger stats --since 30d');
  const result = statsOf(collecting(openLedger().read()), readSince(since));
  await send(`${json ? JSON.stringify(result) : statsText(result, paintFor(process.stdout))}\n`);
  return EXIT.done;
}
