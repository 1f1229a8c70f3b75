import { dollars, oneLine, plural, printable, shortSha } from '../../../host/text/text.ts';
import { type Item, idKey } from '../../../units/source/list.ts';
import type { Summary } from '../../summary.ts';

interface BodyFacts {
  spec: string;
  commit: string;
  /** The spec's criteria, or the open items of a list. */
  items: Item[];
  summary: Pick<Summary, 'gates' | 'tasks' | 'flaky' | 'skipped' | 'flags'>;
  spent: { usd: number; sessions: number };
}

const BEGIN = '<!-- cplat: rewritten from here -->';
const END = '<!-- cplat: to here -->';
/** Three lists of this size leave room for people's own text under GitHub's 65,536 characters. */
const LIST_CHARS = 15_000;
const DIFF_CHARS = 3000;

/** Backticks that `text` cannot close. */
function fenceFor(text: string, shortest: number): string {
  return '`'.repeat(Math.max(shortest, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function section(heading: string, entries: string[]): string {
  let room = LIST_CHARS;
  const shown = entries.filter((entry) => {
    room -= entry.length + 1;
    return room >= 0;
  });
  const more = entries.length > shown.length ? [`- and ${entries.length - shown.length} more`] : [];
  return `## ${heading}\n\n${[...shown, ...more].join('\n') || 'None.'}`;
}

/** cplat's part of the body. Users' text goes in as code, where it mentions nobody, closes no issue and is no markup. */
export function describeRun(
  { spec, commit, items, summary, spent }: BodyFacts,
  redact: (text: string) => string,
): string {
  const { gates, tasks, flaky, skipped, flags } = summary;
  const code = (raw: string): string => {
    const text = oneLine(redact(printable(raw)), 300);
    const fence = fenceFor(text, 1);
    return fence.length === 1 && text ? `\`${text}\`` : `${fence} ${text} ${fence}`;
  };
  const block = (raw: string): string => {
    const text = redact(printable(raw)).slice(0, DIFF_CHARS).trimEnd();
    const fence = fenceFor(text, 3);
    return text && `\n\n${fence}diff\n${text}\n${fence}\n`;
  };
  const covered = new Set(tasks.flatMap(({ covers }) => covers.map(idKey)));
  const criteria = items.map(({ id, title }) => `- [${covered.has(idKey(id)) ? 'x' : ' '}] ${code(id)} ${code(title)}`);
  const checks = [
    ...gates.map(({ name, command }) => `- ${name} gate passed: ${code(command)}`),
    ...flaky.map((command) => `- flaky, passed on a second try: ${code(command)}`),
    ...skipped.map((unit) => `- skipped by the operator: ${code(unit)}`),
    ...tasks.map(
      ({ id, title, check }) => `- ${code(`${id} ${title}`)} ${check ? `passed: ${code(check)}` : 'has no check'}`,
    ),
  ];
  return [
    BEGIN,
    `Built by cplat from ${code(spec)}, and verified in a fresh checkout of ${shortSha(commit)}.`,
    section('Criteria', criteria),
    section('Checks', checks),
    section(
      'Flags',
      flags.map(({ message, diff }) => `- ${code(message)}${block(diff)}`),
    ),
    `## Spend\n\n${dollars(spent.usd)} in ${plural(spent.sessions, 'session')}`,
    END,
  ].join('\n\n');
}

/** Kiro heads every list "Implementation Plan", and spec-kit puts "Tasks:" before the feature's name. */
export function titleFor(run: string, heading = ''): string {
  return heading.replace(/^(?:Implementation (?:Plan|Tasks)|Tasks|To ?do)(?:\s*:\s*|\s+[—–-]\s+|$)/i, '') || run;
}

/** `body` with cplat's part replaced, or added. What people wrote around it stays. */
export function withDescription(body: string, description: string): string {
  const [from, to] = [body.indexOf(BEGIN), body.lastIndexOf(END)];
  if (from < 0 || to < from) return [body.trimEnd(), description].filter(Boolean).join('\n\n');
  return body.slice(0, from) + description + body.slice(to + END.length);
}
