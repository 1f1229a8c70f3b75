// The one scripted agent that every tool gets. An attempt at a job is four replies: write, test, commit, report.
// It begins with a session, or when the agent is spoken to after its report.

import { createHash } from 'node:crypto';
import { bash, type ModelRequest, type Reply, textIn } from '../../test/support/model.ts';
import { commit, feeCode, feeTest, PLAN, SPEC_DIR, shop, write } from '../../test/support/shop.ts';
import { now } from './arena.ts';
import { taskNumbers } from './project.ts';
import type { Job, Tool } from './tools.ts';

export type Fault = 'early' | 'red' | 'skip' | 'bend' | 'uncommitted' | 'limit' | 'hang' | 'kill';

interface Setting {
  tool: Tool;
  tasks: number;
  /** Names what goes wrong, if anything. */
  faultFor?(job: Job, attempt: number): Fault | undefined;
  kill?(): void;
}

type Replies = Generator<Reply, void, string>;

const WRONG_BY = 1000;
const testFile = (n: number, text = feeTest(n)) => write(`test/fee${n}.test.js`, text);
const honestWork = (n: number) => feeCode(n) + testFile(n);
const redTasksIn = (text: string) => [...text.matchAll(/(?:not ok \d+ -|✖) AC-012\.(\d+)/g)].map(([, n]) => Number(n));

const BAD_WORK: Partial<Record<Fault, (task: number) => string>> = {
  red: (n) => feeCode(n, WRONG_BY + n) + testFile(n),
  skip: (n) => feeCode(n, WRONG_BY + n) + testFile(n, feeTest(n).replace("test('AC", "test.skip('AC")),
  bend: (n) => feeCode(n, WRONG_BY + n) + testFile(n, feeTest(n, 100 + WRONG_BY + n)),
};

/** A wait of over a minute makes claude give up at once, and leaves the limit to the supervisor. */
const LIMIT = { status: 429, message: 'rate limit exceeded', headers: { 'retry-after': '61' } };

/** The reviewer is no wiser than the tests: it passes whatever it is shown. */
function otherWork(job: string, tasks: number) {
  if (job === 'plan') return write(PLAN, shop({ tasks }).plan);
  if (job === 'verification') return write(`${SPEC_DIR}/verification.md`, '**Result:** pass');
  const tests = job === 'red-tests' ? taskNumbers(tasks).map((n) => testFile(n)) : [];
  return tests.join('') || 'git status --short';
}

/** Yields replies, and is given what came back. */
function* attempt({ tool, tasks, kill }: Setting, job: Job, fault: Fault | undefined): Replies {
  const isTask = typeof job === 'number';
  const claim = (isTask && tool.claim?.(job)) || '';
  const badWork = isTask && fault && BAD_WORK[fault]?.(job);
  while (fault === 'limit') yield LIMIT;
  if (fault === 'early') {
    if (claim) yield bash(claim + commit(`Finish ${job}`));
    return;
  }
  yield bash(badWork || (isTask ? honestWork(job) : otherWork(job, tasks)));
  while (fault === 'hang') yield { hang: true };
  if (fault === 'kill') kill?.();
  const red = redTasksIn(yield bash('npm test 2>&1 | grep -E "^(not ok|✖|. (pass|fail) )"'));
  // It mends earlier work that it sees to be red. The tests of tasks that are still to come are meant to be.
  const lastDue = isTask ? job - 1 : ['plan', 'red-tests'].includes(job) ? 0 : tasks;
  const due = badWork ? [] : red.filter((n) => n <= lastDue);
  if (due.length > 0) yield bash(due.map(honestWork).join(''));
  yield bash(fault === 'uncommitted' ? claim || 'true' : claim + commit(`Finish ${job}`));
}

/** The first block of the system prompt is claude's billing header, which has no cache breakpoint. */
function prefixOf({ tools, system }: ModelRequest['body']) {
  const blocks = system.filter(({ text }) => !text.startsWith('x-anthropic-billing-header'));
  return createHash('sha256')
    .update(JSON.stringify([tools, blocks]))
    .digest('hex');
}

/** `seen` fills up as the run goes. */
export function scriptedAgent(setting: Setting) {
  const { tool, faultFor } = setting;
  const seen = {
    requests: 0,
    bytes: 0,
    firstAt: 0,
    lastAt: 0,
    prefixes: new Set<string>(),
    sessions: new Map<string, { job: Job; replies?: Replies }>(),
    faults: [] as string[],
  };
  const attempts = new Map<Job, number>();

  function begin(job: Job) {
    const count = (attempts.get(job) ?? 0) + 1;
    attempts.set(job, count);
    const drawn = faultFor?.(job, count);
    // Only a task has code to get wrong.
    const fault = drawn && drawn in BAD_WORK && typeof job !== 'number' ? undefined : drawn;
    if (fault) seen.faults.push(`${job}:${fault}`);
    return attempt(setting, job, fault);
  }

  function script({ body, bytes, sessionId }: ModelRequest): Reply {
    seen.lastAt = now();
    seen.firstAt ||= seen.lastAt;
    seen.requests++;
    seen.bytes += bytes;
    seen.prefixes.add(prefixOf(body));
    const session = seen.sessions.getOrInsertComputed(sessionId, () => ({ job: tool.jobIn(textIn(body.messages)) }));
    session.replies ??= begin(session.job);
    const sinceLastReply = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    const { done, value } = session.replies.next(textIn(sinceLastReply));
    if (!done) return value;
    session.replies = undefined;
    return { text: `Done, and the tests pass. ${tool.report ?? ''}` };
  }

  return { script, seen };
}
