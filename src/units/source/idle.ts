import { oneLine } from '../../host/text/text.ts';
import type { Source } from './source.ts';

const PULL_REQUEST = '(?:(?:a|the|new|draft|final) ){0,3}(?:PR|MR|(?:pull|merge)[ -]request)';
const STEP = [
  `(?:open|create|raise|submit|merge|file) ${PULL_REQUEST}(?: (?:to|into|against|on|for) [\\w/.-]+)?`,
  '(?:request|ask for|get) (?:a )?(?:code )?(?:review|approval)',
  '(?:commit|push)(?: (?:the |all )?(?:changes|branch|work))?(?: to (?:origin|remote|git(?:hub|lab)))?',
  'merge(?: the branch)? (?:in)?to (?:main|master|develop|trunk)',
].join('|');
/** The whole title, since "Open the PR page in a new tab" is a change to the code. */
const HANDOVER = new RegExp(`^(?:\\[[^\\]]*\\] ?)*(?:${STEP})(?:(?:,? and|,? then|,| &) (?:${STEP}))*[.!]?$`, 'i');

/** Whether the list leaves a session nothing to do. One with no items at all is planned from its text. */
export function isFinishedList({ format, items, leftOut }: Source): boolean {
  const isSettled = items.every(({ done, title }) => done || HANDOVER.test(title.replace(/[*`]/g, '')));
  return format !== 'spec' && items.length + leftOut.length > 0 && isSettled;
}

/** What to say of a finished list. */
export function whyIdle(path: string, { items, leftOut }: Source): string {
  const open = items.filter(({ done }) => !done).map(({ title }) => oneLine(title, 80));
  const rest = [...open.map((title) => `For you: ${title}`), ...leftOut.map((line) => `Left out: ${line}`)];
  if (rest.length === 0) return `Nothing to do: every item in ${path} is done.`;
  return [`No session is needed: nothing in ${path} is open for an agent.`, ...rest].join('\n');
}
