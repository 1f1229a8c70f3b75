import { Refusal } from '../../host/errors.ts';
import type { EventOf } from '../../ledger/run-events.ts';
import { hasHook, throughMessageHooks } from '../branch/git-hooks.ts';
import { formsLike, inForm, subjectsOf, ticketsIn } from '../branch/subjects.ts';
import { issueBehind } from '../intake/issue-name.ts';
import type { Run } from '../run.ts';

/** To learn whether it is a ticket that a hook misses. */
const MADE_UP = ['ABC-123', '#123'];
const ASKS_FOR_ONE = /ticket|jira|issue|\b[A-Z]{2,}-(?:\d|N|X|\[|<|\\d)/i;

/** Finds the run's ticket, and by trying the commit-msg hook, the form in which commits can name it. */
export async function findTicket(
  { journal, work, gates }: Pick<Run, 'journal' | 'work' | 'gates'>,
  origin: string,
): Promise<EventOf<'run.ready'>['ticket']> {
  const { worktree } = work;
  const { id: run, options, started } = journal.history;
  const hooked = await hasHook(worktree, 'commit-msg');
  const goal = /\s/.test(started.spec.argument) ? started.spec.argument : '';
  const issue = issueBehind(goal);
  const named = options.ticket ? [options.ticket] : ticketsIn(`${issue ? `#${issue.number}` : ''} ${goal}`).slice(0, 3);
  if (!hooked && named.length === 0) return undefined;

  const samples = await subjectsOf(worktree.path, origin);
  const forms = formsLike(samples);
  // A name such as TLS-1 is no ticket. It counts if it opens the goal, if commits have its like, or if the hook needs it.
  const isKnown = (id: string): boolean =>
    samples.flatMap(ticketsIn).some((used) => /^\w+-/.exec(used)?.[0] === id.replace(/\d+$/, ''));
  const sure = options.ticket ?? named.find((id) => goal.replace(/^\[/, '').startsWith(id) || isKnown(id));
  if (!hooked) return sure === undefined ? undefined : { id: sure, form: forms[0] as string };

  const subject = 'docs: add the spec';
  const refusalOf = async (message: string): Promise<string | undefined> =>
    (await throughMessageHooks(worktree, message, gates.options)).refusal;
  const accepted = async (ids: string[]): Promise<{ id: string; form: string } | undefined> => {
    for (const id of ids)
      for (const form of forms) if (!(await refusalOf(inForm(form, id, subject)))) return { id, form };
    return undefined;
  };
  const first = sure === undefined ? subject : inForm(forms[0] as string, sure, subject);
  const refusal = await refusalOf(first);
  if (!refusal) return sure === undefined ? undefined : { id: sure, form: forms[0] as string };
  const found = await accepted(named);
  if (found) return found;
  // It wants something else, which a session will read in its answer, and can give.
  if (!options.squash && !options.ticket && !ASKS_FOR_ONE.test(refusal) && !(await accepted(MADE_UP))) return undefined;
  const advice = options.ticket
    ? `It takes ${options.ticket} in no usual place. Check the id, or name another: --ticket <id>`
    : `If it wants a ticket's id, type the same command with: --ticket <id>`;
  throw new Refusal(`No session was started on ${run}: the commit-msg hook refuses "${first}".\n${refusal}\n${advice}`);
}
