// How a repository words the subjects of its commits and the titles of its pull requests.
import { tryGit } from '../../host/git/run.ts';
import type { History } from '../state/history.ts';

/** `feat(api)!: ` and the like. */
export const CONVENTIONAL = /^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^)\n]*\))?!?: /;
const ID = String.raw`(?:\b[A-Z][A-Z0-9_]+-\d+\b|#\d+\b)`;
/** They look like a ticket's id, and name a standard or a criterion. */
const NO_TICKET = /^(?:AC|FR|SC|UTF|SHA|ISO|RFC|AES|RSA|CVE|PEP|IEEE|GPT|X)-/;

/** Where a ticket's id can go, each with how to know it in a subject. `{rest}` is the subject without its `{type}`. */
const FORMS = Object.entries({
  '{subject} ({id})': String.raw` \(${ID}\)`,
  '{id}: {subject}': `^${ID}:`,
  '{id} {subject}': `^${ID} `,
  '[{id}] {subject}': String.raw`^\[${ID}\]`,
  '{type}({id}): {rest}': String.raw`^\w+\(${ID}\)`,
  '{type}: {id} {rest}': String.raw`^\w+(?:\(.*?\))?: ${ID}`,
  '{type}: [{id}] {rest}': String.raw`^\w+(?:\(.*?\))?: \[${ID}\]`,
  '{subject} [{id}]': String.raw`.\[${ID}\]`,
  '{subject} {id}': ` ${ID}$`,
  '{subject}\n\nRefs: {id}': '(?!)',
});

/** The forms, those first that `samples` use most. */
export function formsLike(samples: string[]): string[] {
  // GitHub ends the subject of a squash with the pull request's number.
  const subjects = samples.map((subject) => subject.replace(/ \(#\d+\)$/, ''));
  const uses = (pattern: string): number => subjects.filter((subject) => new RegExp(pattern).test(subject)).length;
  return FORMS.toSorted(([, a], [, b]) => uses(b) - uses(a)).map(([form]) => form);
}

export function isConventional(samples: string[]): boolean {
  const subjects = samples.map((subject) => subject.replace(new RegExp(String.raw`^\[?${ID}\]?:? `), ''));
  return subjects.filter((subject) => CONVENTIONAL.test(subject)).length * 2 > subjects.length;
}

export function ticketsIn(text: string): string[] {
  return [...new Set(text.match(new RegExp(ID, 'g')))].filter((id) => !NO_TICKET.test(id));
}

/** `message` with `id` where `form` has it. One that names the ticket already stays as it is. */
export function inForm(form: string, id: string, message: string): string {
  const [subject = '', ...body] = message.split('\n');
  if (new RegExp(String.raw`(?<!\w)${RegExp.escape(id)}(?!\w)`).test(subject)) return message;
  const type = CONVENTIONAL.exec(subject)?.[1] ?? 'chore';
  const parts: Record<string, string> = { subject, id, type, rest: subject.replace(CONVENTIONAL, '') };
  const [first, ...trailer] = form.replace(/\{(\w+)\}/g, (_, name: string) => parts[name] ?? '').split('\n');
  return [first, ...body, ...trailer].join('\n');
}

export function ticketOf({ options, ready }: History): string | undefined {
  return options.ticket ?? ready?.ticket?.id;
}

/** `message` with the run's ticket, if it has one. */
export function withTicket(history: History, message: string): string {
  const id = ticketOf(history);
  return id ? inForm(history.ready?.ticket?.form ?? (formsLike([])[0] as string), id, message) : message;
}

/** Those of the last commits up to `range`. */
export async function subjectsOf(cwd: string, range: string): Promise<string[]> {
  const args = ['rev-list', '--no-merges', '--max-count=30', '--no-commit-header', '--format=%s', range, '--'];
  return (await tryGit(cwd, args)).stdout.split('\n').filter(Boolean);
}
