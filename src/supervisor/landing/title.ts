import type { Commit } from '../../host/git/objects.ts';
import { oneLine } from '../../host/text/text.ts';
import {
  CONVENTIONAL,
  formsLike,
  inForm,
  isConventional,
  subjectsOf,
  ticketOf,
  ticketsIn,
} from '../branch/subjects.ts';
import type { RunFacts } from '../run.ts';

/** Kiro heads every list "Implementation Plan", and spec-kit puts "Tasks:" before the feature's name. */
export function titleFor(run: string, heading = ''): string {
  return (
    heading.replace(/^(?:Implementation (?:Plan|Tasks)|Tasks|To ?do|Issue \d+)(?:\s*:\s*|\s+[—–-]\s+|$)/i, '') || run
  );
}

/** `title` as a Conventional Commit, of the type that the run's own commits suggest. */
export function asConventional(title: string, subjects: string[]): string {
  if (CONVENTIONAL.test(title)) return title;
  const types = subjects.map((subject) => CONVENTIONAL.exec(subject.replace(/^\[?[A-Z#][\w-]*\]?:? /, ''))?.[1]);
  const type = /^fix/i.test(title)
    ? 'fix'
    : (['feat', 'fix', 'perf', 'refactor'].find((each) => types.includes(each)) ?? 'feat');
  return `${type}: ${title.replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase()).replace(/\.$/, '')}`;
}

/** What the run is called, without its ticket: `--title`, or the spec's title. */
export async function nameOf(
  { history, source, branch }: RunFacts,
  head: Commit,
  base: string,
  conventional: boolean,
): Promise<string> {
  if (history.options.title) return history.options.title;
  const id = ticketOf(history);
  const whole = oneLine(titleFor(history.id, source.title), 120);
  // The ticket is put back in the place that the repository gives it.
  const opening = id && [`[${id}]`, id].find((each) => whole.startsWith(each));
  const title = (opening && whole.slice(opening.length).replace(/^[:\s–—-]+/, '')) || whole;
  return conventional ? asConventional(title, await subjectsOf(branch.objects.cwd, `${base}..${head.id}`)) : title;
}

/** A pull request's title, worded like the `recent` ones, or else like the base's commits. */
export async function titleOf(
  run: RunFacts,
  head: Commit,
  base: string,
  recent: string[],
  checked: boolean,
): Promise<string> {
  const samples = recent.length > 0 ? recent : await subjectsOf(run.branch.objects.cwd, base);
  const name = await nameOf(run, head, base, checked || isConventional(samples));
  const id = ticketOf(run.history);
  const ofCommits = run.history.ready?.ticket?.form;
  const usable = ofCommits?.includes('\n') === false && recent.flatMap(ticketsIn).length === 0 && !checked;
  return id ? inForm(usable ? ofCommits : (formsLike(samples)[0] as string), id, name) : name;
}
