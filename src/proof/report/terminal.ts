import { styleText } from 'node:util';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { oneLine, printable } from '../../host/text/text.ts';
import { type Entry, excerpt, MARKS, type Section, type Tone } from './entries.ts';
import { outlineOf } from './outline.ts';
import type { Report } from './report.ts';
import { FLAGS } from './run-sections.ts';

const MOST_ENTRIES = 30;
const MOST_LINES = 60;
const MOST_QUOTED_LINES = 300;
const COLORS = { good: 'green', warn: 'yellow', bad: 'red', quiet: 'dim', strong: 'bold' } as const;

export interface Terminal {
  columns: number;
  color: boolean;
  /** Only the verdict, the figures and what stands in the way. */
  brief?: boolean;
}

export function reportText(report: Report, { columns, color, brief }: Terminal): string {
  const paint = (tone: Tone | 'strong' | undefined, text: string) =>
    color && tone && text ? styleText(COLORS[tone], text, { validateStream: false }) : text;
  const line = (text = '') => oneLine(text, 1000);

  /** What runs over lines up under the start of `text`. */
  const hang = (lead: string, text: string, under?: string): string => {
    const width = stringWidth(lead);
    if (width > columns / 2) return wrapAnsi(lead + text, columns, { hard: true, trim: false });
    return lead + wrapAnsi(text, columns - width, { hard: true }).replaceAll('\n', `\n${under ?? ' '.repeat(width)}`);
  };

  // The bar keeps an agent's lines from passing for cplat's own.
  const quoted = (text: string, margin: string, most = MOST_LINES) => {
    const bar = `${margin}${paint('quiet', '│')} `;
    return excerpt(printable(text), most)
      .split('\n')
      .map((row) => {
        const [indent = ''] = /^ {0,20}/.exec(row.replaceAll('\t', '  ')) ?? [];
        return hang(bar + indent, row.replaceAll('\t', '  '), bar + indent).trimEnd();
      });
  };

  const listed = (entries: Entry[], margin: string): string[] => {
    const labelWidth = Math.min(16, Math.max(0, ...entries.map(({ label }) => stringWidth(line(label)))));
    return entries.flatMap(({ tone, label, steps, text, code, aside, block, entries = [] }) => {
      const lead = [
        tone && `${paint(tone, MARKS[tone])} `,
        label && `${paint('strong', line(label).padEnd(labelWidth))}  `,
        steps && `${steps.map(({ tone, word }) => paint(tone, word)).join(' → ')}  `,
      ];
      const words = [line(text), line(code), paint('quiet', line(aside))].filter(Boolean).join('  ');
      return [
        hang(margin + lead.filter(Boolean).join(''), words).trimEnd(),
        ...(block ? quoted(block, `${margin}  `) : []),
        ...listed(entries, `${margin}    `),
      ];
    });
  };

  // Each flag has a line that a script can find.
  const flagged = ({ text, block }: Entry) => [
    hang(`${paint('warn', 'Flagged:')} `, line(text)),
    ...(block ? quoted(block, '  ') : []),
  ];

  const body = ({ heading, entries }: Section) =>
    heading === FLAGS ? entries.flatMap(flagged) : listed(entries, '  ');

  const section = (each: Section) => {
    const heading = paint('strong', each.heading);
    const top = each.heading === FLAGS ? [] : [each.summary ? hang(`${heading}  `, each.summary) : heading];
    return ['', ...top, ...body(each), ...(each.quote ? quoted(each.quote, '  ', MOST_QUOTED_LINES) : [])];
  };

  const { tone, verdict, title, standing, figures, sections } = outlineOf(report, MOST_ENTRIES);
  const urgent = sections
    .filter(({ urgent }) => urgent)
    .flatMap((each) => body({ ...each, entries: each.entries.map(({ block: _, ...entry }) => entry) }));
  // No-break spaces keep each figure on one line.
  const glance = figures.map(({ value, of, tone }) => `${paint(tone, value)} ${of}`.replaceAll(' ', '\u00a0'));
  return [
    hang(
      `${paint(tone, paint('strong', `${MARKS[tone]} ${verdict}`))}  `,
      [title, standing].filter(Boolean).map(line).join(' · '),
    ),
    hang('  ', glance.join('\u00a0· ')).replaceAll('\u00a0', ' '),
    ...(brief ? urgent : sections.flatMap(section)),
  ].join('\n');
}
