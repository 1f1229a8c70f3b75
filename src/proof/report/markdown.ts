import { fenceFor, oneLine, printable } from '../../host/text/text.ts';
import { type Entry, excerpt, type Section, type Tone } from './entries.ts';
import { outlineOf } from './outline.ts';
import type { Report } from './report.ts';

/** GitHub refuses a body of more than 65,536 characters, and a caller adds a few lines. */
const LONGEST = 60_000;
const SIGNS: Record<Tone, string> = { good: '✅', warn: '⚠️', bad: '❌', quiet: '▫️' };

function code(text: string): string {
  const line = oneLine(text, 1000);
  const pad = line.includes('`') ? ' ' : '';
  return line && fenceFor(line, 1) + pad + line + pad + fenceFor(line, 1);
}

/** GitHub would notify a person, close an issue or make a link. A backslash does not stop that, but code does. */
const ACTIVE = /@\w|#\d|\bGH-\d|:\/\/|\bwww\./i;

/** Text that renders as it is written. */
export const markdownText = (text: string): string =>
  oneLine(text, 2000)
    .split(' ')
    .map((word) => (ACTIVE.test(word) ? code(word) : word.replace(/[\\`*_[\]<>&|~$]|:(?=\w+:)/g, '\\$&')))
    .join(' ')
    .replace(/(?:^[-+#=]|(?<=^\d+)[.)])(?!\w)/, '\\$&');

function fenced(text: string, most: number): string[] {
  const body = excerpt(printable(text), most);
  const fence = fenceFor(body);
  return [fence + (/^(@@|[-+])/m.test(body) ? 'diff' : 'text'), ...body.split('\n'), fence];
}

function item({ tone, label, steps, text, code: source, aside, block, entries = [] }: Entry, most: number): string[] {
  const words = [
    tone && SIGNS[tone],
    label && `**${markdownText(label)}**`,
    steps && `${steps.map(({ word }) => word).join(' → ')}:`,
    text && markdownText(text),
    source && code(source),
    aside && `<sub>${markdownText(aside)}</sub>`,
  ];
  const below = [...(block ? fenced(block, most) : []), ...entries.flatMap((entry) => item(entry, most))];
  return [`- ${words.filter(Boolean).join(' ')}`, ...below.map((line) => `  ${line}`)];
}

function section({ heading, summary, entries, quote, minor }: Section, most: number): string[] {
  const list = entries.flatMap((entry) => item(entry, most)).join('\n');
  if (minor) return [`<details><summary>${heading}${summary ? `: ${summary}` : ''}</summary>`, list, '</details>'];
  const quoted = quote && excerpt(quote, most * 2).replace(/^.*$/gm, (line) => `> ${markdownText(line)}  `);
  return [`### ${heading}`, summary ?? '', list, quoted ?? ''];
}

/** Fit for a pull request's body: a long report lists less, until it fits. */
export function reportMarkdown(report: Report, most = 100): string {
  const { tone, verdict, title, standing, figures, sections } = outlineOf(report, most);
  const markdown = [
    `## ${SIGNS[tone]} ${verdict}: ${markdownText(title)}`,
    [standing && markdownText(standing), ...figures.map(({ value, of }) => `**${markdownText(value)}** ${of}`)]
      .filter(Boolean)
      .join(' · '),
    ...sections.flatMap((each) => section(each, most)),
  ]
    .filter(Boolean)
    .join('\n\n');
  return markdown.length > LONGEST && most > 1 ? reportMarkdown(report, Math.floor(most / 2)) : markdown;
}
