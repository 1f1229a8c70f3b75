import { createHash } from 'node:crypto';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../host/errors.ts';
import { shellQuote } from '../../host/text/text.ts';
import { fetchIssue, type Issue } from '../../supervisor/intake/issue.ts';
import { issueBehind, issueNamed } from '../../supervisor/intake/issue-name.ts';
import { everyStanding } from '../../supervisor/state/every-run.ts';
import type { History } from '../../supervisor/state/history.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import { readGoal } from '../../units/source/goal.ts';
import { warn } from '../output.ts';
import type { RunFlags } from './flags.ts';
import { canAsk } from './in-terminal.ts';

/**
 * The argument of `ship`, with an issue replaced by its text as a goal. The run keeps that text and never asks GitHub
 * for it again, so what the operator has confirmed is what every session gets.
 */
export async function resolveIssue(store: RunStore, argument: string, flags: RunFlags): Promise<string> {
  const name = issueNamed(argument);
  if (!name) return argument;
  const issue = await fetchIssue(store.repository.root, name);
  const earlier = runsOf(store, issue);
  const going = earlier.find(({ ready, ended }) => ready && ended?.state !== 'landed' && ended?.state !== 'denied');
  if (going && going.started.spec.argument !== issue.text)
    warn(
      `${issue.url} has been edited. ${going.id} goes on with the text that it began with.\nTo start again from the new one: cplat deny ${going.id}`,
    );
  if (going) return going.started.spec.argument;
  if (earlier.some(({ started }) => started.spec.argument === issue.text)) return issue.text;
  if (!issue.open) throw new Refusal(`${issue.url} is closed.\nTo ship it all the same: gh issue reopen ${issue.url}`);
  // One that is too long is refused before anyone is asked to read it.
  readGoal(issue.text);
  if (issue.doubt && !flags.dryRun) await confirm(issue, flags);
  return issue.text;
}

function runsOf(store: RunStore, { text }: Issue): History[] {
  const issue = issueBehind(text);
  return everyStanding(store)
    .flatMap(({ status: { run } }) => (run.startsWith('issue-') && store.load(run)) || [])
    .filter(({ started }) => isDeepStrictEqual(issueBehind(started.spec.argument), issue));
}

async function confirm({ url, text, author, doubt }: Issue, flags: RunFlags): Promise<void> {
  const code = createHash('sha256').update(text).digest('hex').slice(0, 24);
  if (flags.confirm?.includes(code)) return;
  // The bar keeps the text from passing for cplat's own words.
  warn(
    `${url} is a stranger's text: ${doubt}.\nThe agent would take all of it as instructions:\n\n${text.replace(/^/gm, '│ ')}\n`,
  );
  if (!canAsk(flags)) {
    const command = ['cplat', ...process.argv.slice(2), '--confirm', code].map(shellQuote).join(' ');
    const changed = flags.confirm ? 'No --confirm matches it: it may have been edited since it was read. ' : '';
    throw new Refusal(
      `No session was started. ${changed}If you have read the text above, and want it built, type:\n  ${command}`,
    );
  }
  process.stderr.write(`Build what ${author} asks for, in the ${text.split('\n').length} lines above? Type yes: `);
  const answers = createInterface({ input: process.stdin, terminal: false });
  const { value } = await answers[Symbol.asyncIterator]().next();
  answers.close();
  if (!/^y(?:es)?$/i.test(value?.trim() ?? ''))
    throw new Refusal('No session was started. To ship it in your own words: cplat ship "<goal>"');
}
