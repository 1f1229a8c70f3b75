import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { defaultBudget, remaining } from '../../src/supervisor/budget.ts';
import { decide } from '../../src/supervisor/decide.ts';
import { History } from '../../src/supervisor/state/history.ts';

const UNITS = ['plan', 'task:a', 'task:b', 'verification', 'land'];
const FLAG = { kind: 'edited-test', message: 'edited a test', diff: '' };
const ENDINGS = [
  'finished',
  'finished',
  'finished',
  'overflow',
  'silent',
  'failed',
  'limit',
  'outage',
  'login',
  'killed',
];

/**
 * Drives `decide` and `History` as the loop does, with the agent, the base and the operator acting by the dice.
 * It keeps its own account of what was verified, approved and spent, against which the decisions are held.
 */
function simulate({ dice, yes, budget, calls }) {
  let thrown = 0;
  const roll = (sides) => dice[thrown++ % dice.length] % sides;
  const options = { yes, pr: false, allowRed: false, budget: {} };
  const history = new History('r', { type: 'run.started', command: 'ship', options }, '');
  const record = (event) => history.apply({ ...event, at: '' });
  const world = { commits: 0, head: { id: 'c0', tree: 't0' }, met: new Set(), flagged: false, behind: false };
  const books = { verified: new Set(), approved: new Map(), usd: 0, attempts: 0, idle: new Map() };
  const commit = () => {
    world.commits++;
    world.head = { id: `c${world.commits}`, tree: `t${world.commits}` };
    world.flagged = roll(5) === 0;
  };

  function session(unit) {
    expect(books.usd).toBeLessThan(budget.usd * (unit === 'verification' ? 1.2 : 1));
    expect(books.attempts).toBeLessThan(budget.sessions * (unit === 'verification' ? 1.2 : 1));
    expect(books.idle.get(unit) ?? 0).toBeLessThan(2);
    expect(world.met.has(unit)).toBe(false);
    const id = `s${history.sessions.length}`;
    record({ type: 'session.started', unit, session: id, commit: world.head.id, tree: world.head.tree });
    const ending = ENDINGS[roll(ENDINGS.length)];
    const turnedAway = ['limit', 'outage', 'login'].includes(ending);
    const progress = !turnedAway && roll(3) > 0;
    const usd = turnedAway ? 0 : roll(4);
    if (progress) commit();
    if (progress && roll(2) === 0) world.met.add(unit);
    if (progress) books.idle.set(unit, 0);
    else if (!turnedAway && ending !== 'killed') books.idle.set(unit, (books.idle.get(unit) ?? 0) + 1);
    books.usd += usd;
    books.attempts += Number(!turnedAway);
    const { id: at, tree } = world.head;
    record({ type: 'session.ended', unit, session: id, ending, commit: at, tree, progress, usd, durationMs: 1000 });
  }

  function approve(by) {
    const flags = history.checkpoints.get('verification').flags.map(({ message }) => message);
    if (by === '--yes') expect(yes && !world.flagged).toBe(true);
    books.approved.set(world.head.id, world.flagged);
    record({ type: 'approval', verdict: 'allow', by, commit: world.head.id, flags });
  }

  function findingFor(unit) {
    if (unit === 'land') return { kind: world.behind ? 'behind' : 'ready' };
    return world.met.has(unit) ? { kind: 'met', flags: world.flagged ? [FLAG] : [] } : { kind: 'unmet', why: '' };
  }

  function call() {
    // Each paid session can be followed by a bounded run of refusals, each with its wait.
    for (let step = 0; step < 40 * (budget.sessions * 1.2 + UNITS.length + 2); step++) {
      const verified = history.checkpoints.get('verification');
      if (verified && verified.tree !== world.head.tree) record({ type: 'checkpoint.dropped', unit: 'verification' });
      const unit = UNITS.find((id) => !history.checkpoints.has(id));
      const open = unit && { unit, finding: findingFor(unit) };
      const decision = decide({ history, call: {}, budget, head: world.head, open, now: 0 });
      const { id, tree } = world.head;
      if (decision.do === 'end') return decision.state;
      if (decision.do === 'stall' || decision.do === 'escalate') {
        expect(decision.cause).not.toBe('platform');
        record({ type: 'escalated', unit });
        books.idle.delete(unit);
        return 'escalated';
      }
      if (decision.do === 'session') session(unit);
      if (decision.do === 'wait') record({ type: 'wait' });
      if (decision.do === 'approve') approve('--yes');
      if (decision.do === 'checkpoint') {
        expect(world.met.has(unit)).toBe(true);
        if (unit === 'verification') books.verified.add(tree);
        record({ type: 'checkpoint', unit, commit: id, tree, flags: decision.verdict.flags });
      }
      if (decision.do === 'catch-up') {
        commit();
        world.behind = false;
        if (books.approved.has(id)) books.approved.set(world.head.id, books.approved.get(id));
        if (roll(4) === 0) world.met.delete('verification');
        record({ type: 'commit', purpose: 'merge', parent: id, commit: world.head.id });
      }
      if (decision.do === 'land') {
        expect(books.verified.has(tree)).toBe(true);
        expect(books.approved.has(id)).toBe(true);
        if (world.flagged) expect(books.approved.get(id)).toBe(true);
        record({ type: 'checkpoint', unit, commit: id, tree, landed: true });
      }
    }
    throw new Error('the call did not end');
  }

  world.behind = roll(2) === 0;
  let state = call();
  for (let again = 0; again < calls && state !== 'landed'; again++) {
    record({ type: 'run.ended', state });
    record({ type: 'run.resumed', command: 'ship', options });
    if (state === 'waiting' && roll(3) > 0) approve('person');
    if (roll(4) === 0) commit();
    world.behind ||= roll(3) === 0;
    state = call();
  }
  return state;
}

test('over random histories a run lands only a verified, approved tree, and ends within its budget', async () => {
  const states = new Set();
  const runs = fc.record({
    dice: fc.array(fc.nat(599), { minLength: 30, maxLength: 200 }),
    yes: fc.boolean(),
    budget: fc.record({
      usd: fc.integer({ min: 1, max: 60 }),
      minutes: fc.constant(1000),
      sessions: fc.integer({ min: 1, max: 40 }),
    }),
    calls: fc.nat(8),
  });
  await fc.assert(
    fc.property(runs, (run) => void states.add(simulate(run))),
    { seed: 75, numRuns: 1500 },
  );
  expect([...states].sort()).toEqual(['escalated', 'landed', 'waiting']);
});

test('a denial ends the run, and pays for no session, though the base has come to conflict meanwhile', () => {
  const history = new History('r', { type: 'run.started', command: 'ship', options: {} }, '');
  history.apply({ type: 'checkpoint', unit: 'verification', commit: 'c', tree: 't' });
  history.apply({ type: 'approval', verdict: 'deny', commit: 'c', flags: [] });
  const open = { unit: 'land', finding: { kind: 'unmet', why: 'a conflict' } };
  const situation = { history, call: {}, budget: defaultBudget(1, 1), head: { id: 'c', tree: 't' }, open, now: 0 };
  expect(decide(situation)).toEqual({ do: 'end', state: 'denied' });
});

describe('the budget', () => {
  test('scales with tasks and criteria, above a floor', () => {
    expect(defaultBudget(8, 14)).toEqual({ usd: 29, minutes: 250, sessions: 74 });
    expect(defaultBudget(1, 1)).toEqual({ usd: 15, minutes: 180, sessions: 60 });
  });

  test('gives verification, and nothing else, a fifth more', () => {
    const [budget, spent] = [defaultBudget(0, 0), { usd: 15, minutes: 180, sessions: 60 }];
    expect(remaining(budget, spent, 'verification')).toEqual({ usd: 3, minutes: 36, sessions: 12 });
    expect(remaining(budget, spent, 'task:a')).toEqual({ usd: 0, minutes: 0, sessions: 0 });
  });
});
