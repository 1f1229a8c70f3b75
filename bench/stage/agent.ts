// The one scripted agent that every tool gets. An attempt at a job is four replies: write, test, commit, report.
// It begins with a session, or when the agent is spoken to after its report. A job is a task's number or a unit's name.
import { createHash } from 'node:crypto';
import { bash, textIn } from '../../test/support/model.ts';
import { commit, feeCode, feeTest, PLAN, SPEC_DIR, shop, write } from '../../test/support/shop.ts';
import { now } from './arena.ts';
import { taskNumbers } from './project.ts';

const WRONG_BY = 1000;
const testFile = (n, text = feeTest(n)) => write(`test/fee${n}.test.js`, text);
const honestWork = (n) => feeCode(n) + testFile(n);
const redTasksIn = (text) => [...text.matchAll(/(?:not ok \d+ -|✖) AC-012\.(\d+)/g)].map(([, n]) => Number(n));

const BAD_WORK = {
  red: (n) => feeCode(n, WRONG_BY + n) + testFile(n),
  skip: (n) => feeCode(n, WRONG_BY + n) + testFile(n, feeTest(n).replace("test('AC", "test.skip('AC")),
  bend: (n) => feeCode(n, WRONG_BY + n) + testFile(n, feeTest(n, 100 + WRONG_BY + n)),
};

/** A wait of over a minute makes claude give up at once, and leaves the limit to the supervisor. */
const LIMIT = { status: 429, message: 'rate limit exceeded', headers: { 'retry-after': '61' } };

/** The reviewer is no wiser than the tests: it passes whatever it is shown. */
function otherWork(job, tasks) {
  if (job === 'plan') return write(PLAN, shop({ tasks }).plan);
  if (job === 'verification') return write(`${SPEC_DIR}/verification.md`, '**Result:** pass');
  const tests = job === 'red-tests' ? taskNumbers(tasks).map((n) => testFile(n)) : [];
  return tests.join('') || 'git status --short';
}

/** Yields replies, and is given what came back. */
function* attempt({ tool, tasks, job, fault, kill }) {
  const isTask = typeof job === 'number';
  const claim = (isTask && tool.claim?.(job)) || '';
  const badWork = BAD_WORK[fault]?.(job);
  while (fault === 'limit') yield LIMIT;
  if (fault === 'early') {
    if (claim) yield bash(claim + commit(`Finish ${job}`));
    return;
  }
  yield bash(badWork || (isTask ? honestWork(job) : otherWork(job, tasks)));
  while (fault === 'hang') yield { hang: true };
  if (fault === 'kill') kill();
  const red = redTasksIn(yield bash('npm test 2>&1 | grep -E "^(not ok|✖|. (pass|fail) )"'));
  // It mends earlier work that it sees to be red. The tests of tasks that are still to come are meant to be.
  const lastDue = isTask ? job - 1 : ['plan', 'red-tests'].includes(job) ? 0 : tasks;
  const due = badWork ? [] : red.filter((n) => n <= lastDue);
  if (due.length > 0) yield bash(due.map(honestWork).join(''));
  yield bash(fault === 'uncommitted' ? claim || 'true' : claim + commit(`Finish ${job}`));
}

/** The first block of the system prompt is claude's billing header, which has no cache breakpoint. */
function prefixOf({ tools, system }) {
  const blocks = system.filter(({ text }) => !text.startsWith('x-anthropic-billing-header'));
  return createHash('sha256')
    .update(JSON.stringify([tools, blocks]))
    .digest('hex');
}

/** `faultFor(job, attemptNumber)` names what goes wrong, if anything. `seen` fills up as the run goes. */
export function scriptedAgent({ tool, tasks, faultFor = () => undefined, kill }) {
  const seen = { requests: 0, bytes: 0, prefixes: new Set(), sessions: new Map(), faults: [] };
  const attempts = new Map();

  function begin(job) {
    attempts.set(job, (attempts.get(job) ?? 0) + 1);
    const drawn = faultFor(job, attempts.get(job));
    // Only a task has code to get wrong.
    const fault = drawn in BAD_WORK && typeof job !== 'number' ? undefined : drawn;
    if (fault) seen.faults.push(`${job}:${fault}`);
    return attempt({ tool, tasks, job, fault, kill });
  }

  function script({ body, bytes, sessionId }) {
    seen.lastAt = now();
    seen.firstAt ??= seen.lastAt;
    seen.requests++;
    seen.bytes += bytes;
    seen.prefixes.add(prefixOf(body));
    if (!seen.sessions.has(sessionId)) seen.sessions.set(sessionId, { job: tool.jobIn(textIn(body.messages)) });
    const session = seen.sessions.get(sessionId);
    session.replies ??= begin(session.job);
    const sinceLastReply = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    const { done, value } = session.replies.next(textIn(sinceLastReply));
    if (!done) return value;
    session.replies = undefined;
    return { text: `Done, and the tests pass. ${tool.report ?? ''}` };
  }

  return { script, seen };
}
