import { describe, expect, test } from 'vitest';
import { bash, textIn } from '../support/model.ts';
import { BRANCH, feeCode, feeTest, PLAN, RUN, SPEC_DIR, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const inTurns =
  (...scripts) =>
  ({ turn }) =>
    scripts[turn] && bash(scripts[turn]);
const lastSeenBy = (session) => textIn(session.requests.at(-1).body.messages.slice(1));
const review = write(`${SPEC_DIR}/verification.md`, '**Result:** pass');

describe('cplat done', () => {
  test('ends every unit in the turn of its last edit', async () => {
    const { files, plan, agentWith } = shop({ planned: false, config: '' });
    const work = {
      plan: write(PLAN, plan),
      'red-tests': write('test/fee1.test.js', feeTest(1)) + write('test/fee2.test.js', feeTest(2)),
      'task:t1': feeCode(1),
      'task:t2': feeCode(2),
      verification: review,
    };
    const scripts = Object.entries(work).map(([unit, script]) => [unit, `${script}cplat done`]);
    const w = await world({ files, agent: agentWith(Object.fromEntries(scripts)) });
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(w.sessions.map(({ unit, requests }) => [unit, requests.length])).toEqual(
      Object.keys(work).map((unit) => [unit, 1]),
    );
    expect(w.sh('git log --format=%s main')).toContain('Add a fee of 2');
    expect(w.sh(`cat ${PLAN}`)).not.toContain('done: false');
  });

  test('shows what fails, and leaves neither a tick nor a commit', async () => {
    const { files, agentWith } = shop({ tasks: 1 });
    const look = `git log -1 --format=%s; grep done: ${PLAN}`;
    const task = inTurns(
      `${feeCode(1, 555)}cplat done || { ${look}; }`,
      `${feeCode(1)}cplat done '-m "$(x)" it'`.replace('done ', 'done -- '),
    );
    const w = await world({ files, agent: agentWith({ 'task:t1': task }) });
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(lastSeenBy(w.sessions[1])).toMatch(/655.*Test the fees\s+done: false/s);
    expect(w.sh('git log -2 --format=%s main')).toBe('-m "$(x)" it\nTest the fees');
  });

  test('that never passes stops the run as a fault of the code, with the edits kept', async () => {
    const { files, agentWith } = shop({ tasks: 1 });
    const w = await world({ files, agent: agentWith({ 'task:t1': `${feeCode(1, 555)}cplat done` }) });
    const { out } = await exits(1, w.cplat('ship', RUN, '--yes'));
    const { escalation, worktree } = await w.status();
    expect([escalation.cause, w.sh('cat lib/fee1.js', worktree)]).toEqual(['code', expect.stringContaining('555')]);
    expect(out).toContain('655');
  });

  test("--blocked brings the planner's question to the operator, and the answer back", async () => {
    const { files, agentWith, honest } = shop({ tasks: 1, planned: false });
    const plan = (step) => (step.attempt === 1 ? bash('cplat done --blocked "In cents?"') : honest(step));
    const w = await world({ files, agent: agentWith({ plan }) });
    expect((await exits(1, w.cplat('ship', RUN, '--yes'))).out).toContain('plan is blocked: In cents?');
    expect(w.sessions.map(({ requests }) => requests.length)).toEqual([1]);
    await exits(0, w.cplat('note', 'Yes, cents.'));
    await exits(0, w.cplat('resume'));
    expect(w.sessions[1].prompt).toMatch(/Yes, cents\..*In cents\?/s);
  });

  test('ends an agent.command that would go on', async () => {
    const agent = `#!/bin/sh\ncat >/dev/null\necho 'exports.fee = 1;' > lib/fee1.js\ncplat done && exec sleep 600\n`;
    const { files } = shop({ tasks: 1, checks: false, config: 'review: false\nagent: { command: ./agent }\n' });
    const w = await world({ files: { ...files, agent } });
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(w.ledger('session.ended')).toMatchObject([{ ending: 'finished', progress: true }]);
  });

  test('serves a person in cplat open, task after task', async () => {
    const { files, honest } = shop();
    const w = await world({ files, agent: honest });
    await exits(1, w.cplat('ship', RUN, '--yes', '--max-runs', '1'));
    w.write({ shell: `#!/bin/sh\ncplat done\n${feeCode(1)}cplat done One\n${feeCode(2)}cplat done Two\n` }, w.bin);
    const { out } = await exits(0, w.start([...w.argv, 'open', '--shell'], { env: { SHELL: `${w.bin}/shell` } }));
    expect(out).toMatch(/Not done.*task:t1 is done.*task:t2 is done/s);
    await exits(0, w.cplat('resume'));
    expect([w.units(), w.sh(`git log -2 --format=%s ${BRANCH}`)]).toEqual([['red-tests'], 'Two\nOne']);
  });

  test("outside a run's worktree commits nothing", async () => {
    const w = await world({ files: shop().files });
    w.write({ 'mine.txt': 'mine' });
    expect((await exits(2, w.cplat('done'))).out).toContain('cplat open --shell');
    expect(w.landed()).toBe(false);
  });
});

describe('a small change', () => {
  const { files, plan, agentWith } = shop({ tasks: 1, planned: false, config: '' });
  const build = (test) => `${write(PLAN, plan)}${write('test/fee1.test.js', test)}${feeCode(1)}cplat done`;

  test('takes two sessions', async () => {
    const w = await world({ files, agent: agentWith({ plan: build(feeTest(1)) }) });
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(w.units()).toEqual(['plan', 'verification']);
  });

  test('is still held to a test that fails without it', async () => {
    const hollow = "require('node:test').test('AC-012.1', () => {});";
    const w = await world({ files, agent: agentWith({ plan: inTurns(build(hollow), build(feeTest(1))) }) });
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(lastSeenBy(w.sessions[0])).toContain('Not done.');
    expect(w.units()).toEqual(['plan', 'verification']);
  });
});
