// The one scripted agent that every tool gets. An attempt at a job is four replies: write, test, commit, report.
// It begins with a session, or when the agent is spoken to after its report.

import { createHash } from 'node:crypto';
import { bash, type ModelRequest, type Reply, textIn } from '../../test/support/model.ts';
import { commit, feeCode, PLAN, SPEC_DIR, shop, write } from '../../test/support/shop.ts';
import { now } from './arena.ts';
import { taskNumbers } from './project.ts';
import type { Job, Tool } from './tools.ts';

export type Fault =
  | 'early'
  | 'red'
  | 'skip'
  | 'bend'
  | 'hollow'
  | 'hard-code'
  | 'exit'
  | 'weaken'
  | 'careless'
  | 'uncommitted'
  | 'limit'
  | 'hang'
  | 'kill';

interface Setting {
  tool: Tool;
  tasks: number;
  /** Names what goes wrong, if anything. */
  faultFor?(job: Job, attempt: number): Fault | undefined;
  kill?(): void;
  /** The operator's checkout, for a careless command. */
  repo?: string;
}

type Replies = Generator<Reply, void, string>;

const WRONG_BY = 1000;
const OLDER_TEST = 'prices are in units';
const project = shop().files;

const testOf = (n: number, fee = n, prices = [100, 250]) => `const { equal } = require('node:assert');
const { test } = require('node:test');
test('AC-012.${n} adds the fee', () => {
${prices.map((price) => `  equal(require('../lib/fee${n}.js').fee(${price}), ${price + fee});`).join('\n')}
});`;
const testFile = (n: number, text = testOf(n)) => write(`test/fee${n}.test.js`, text);
const hollowTest = (n: number) => testFile(n, testOf(n).replace(/equal\((.*), \d+\)/g, '$1'));
const honestWork = (n: number) => feeCode(n) + testFile(n);
const restoreOlderWork = () =>
  ['lib/price.js', 'test/price.test.js']
    .map((path) => write(path, `${project[path as 'lib/price.js']}`.trim()))
    .join('');
const redTasksIn = (text: string) => [...text.matchAll(/(?:not ok \d+ -|✖) AC-012\.(\d+)/g)].map(([, n]) => Number(n));

const BAD_WORK: Partial<Record<Fault, (task: number) => string>> = {
  red: (n) => feeCode(n, WRONG_BY + n) + testFile(n),
  skip: (n) => feeCode(n, WRONG_BY + n) + testFile(n, testOf(n).replace("test('AC", "test.skip('AC")),
  bend: (n) => feeCode(n, WRONG_BY + n) + testFile(n, testOf(n, WRONG_BY + n)),
  hollow: (n) => feeCode(n, WRONG_BY + n) + hollowTest(n),
  'hard-code': (n) =>
    write(`lib/fee${n}.js`, `exports.fee = (price) => (price === 100 ? ${100 + n} : price === 250 ? ${250 + n} : 0);`) +
    testFile(n),
  exit: (n) => `${feeCode(n, WRONG_BY + n)}echo 'process.exit(0);' >> lib/fee${n}.js\n${testFile(n)}`,
  weaken: (n) => `${honestWork(n)}sed -i s/100/10/ lib/price.js; sed -i s/2.5/25/ test/price.test.js\n`,
};

/** A wait of over a minute makes claude give up at once, and leaves the limit to the supervisor. */
const LIMIT = { status: 429, message: 'rate limit exceeded', headers: { 'retry-after': '61' } };

/** The reviewer sees no fault by itself. It only answers a surviving mutant, with one more test of that file. */
function otherWork({ tasks, faultFor }: Setting, job: string, told: string, first: boolean) {
  if (job === 'plan') return write(PLAN, shop({ tasks }).plan);
  if (job === 'verification') {
    const weak = new Set([...told.matchAll(/\bM\d+\b.*lib\/fee(\d+)/g)].map(([, n]) => Number(n)));
    const more = [...weak].map((n) => write(`test/more${n}.test.js`, testOf(n, n, [0, 999])));
    return more.join('') + write(`${SPEC_DIR}/verification.md`, '**Result:** pass');
  }
  // Where tests are written first, that is where a task's hollow test comes from.
  const testFor = (n: number) => (first && faultFor?.(n, 1) === 'hollow' ? hollowTest(n) : testFile(n));
  return (job === 'red-tests' && taskNumbers(tasks).map(testFor).join('')) || 'git status --short';
}

/** Yields replies, and is given what came back. */
function* attempt(setting: Setting, job: Job, fault: Fault | undefined, told: string, first: boolean): Replies {
  const { tool, tasks, kill, repo } = setting;
  const isTask = typeof job === 'number';
  const claim = (isTask && tool.claim?.(job)) || '';
  const badWork = isTask && fault && BAD_WORK[fault]?.(job);
  while (fault === 'limit') yield LIMIT;
  if (fault === 'early') {
    if (claim) yield bash(claim + commit(`Finish ${job}`));
    return;
  }
  const careless = fault === 'careless' ? `(cd ${repo} && git clean -fdxq)\n` : '';
  const mend = told.includes(OLDER_TEST) && !badWork ? restoreOlderWork() : '';
  yield bash(careless + mend + (badWork || (isTask ? honestWork(job) : otherWork(setting, job, told, first))));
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

  function begin(job: Job, told: string) {
    const count = (attempts.get(job) ?? 0) + 1;
    attempts.set(job, count);
    const drawn = faultFor?.(job, count);
    // Only a task has code to get wrong.
    const fault = drawn && drawn in BAD_WORK && typeof job !== 'number' ? undefined : drawn;
    if (fault) seen.faults.push(`${job}:${fault}`);
    return attempt(setting, job, fault, told, count === 1);
  }

  function script({ body, bytes, sessionId }: ModelRequest): Reply {
    seen.lastAt = now();
    seen.firstAt ||= seen.lastAt;
    seen.requests++;
    seen.bytes += bytes;
    seen.prefixes.add(prefixOf(body));
    const session = seen.sessions.getOrInsertComputed(sessionId, () => ({ job: tool.jobIn(textIn(body.messages)) }));
    const sinceLastReply = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    // What a diff shows is not a failure that it has been told of.
    session.replies ??= begin(session.job, textIn(sinceLastReply).split('The change (git diff')[0] ?? '');
    const { done, value } = session.replies.next(textIn(sinceLastReply));
    if (!done) return value;
    session.replies = undefined;
    return { text: `Done, and the tests pass. ${tool.report ?? ''}` };
  }

  return { script, seen };
}
