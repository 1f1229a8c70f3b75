import { expect, test } from 'vitest';
import { ship } from '../guard/scripted.ts';
import { bash, textIn } from '../support/model.ts';
import { BRANCH, commit, feeCode, RUN, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

// Deleted, skipped and hollowed tests are in test/guard/table.test.ts.

const heard = (session) => textIn(session.requests.at(-1).body.messages);
const checkpoints = (w) => w.ledger('checkpoint').map(({ unit }) => unit);

/** The one-task shop with its red test on the branch by the time the task begins. */
function task(script, options = {}) {
  const project = shop({ tasks: 1, ...options });
  return world({ files: project.files, agent: project.agentWith({ 'task:t1': script }) });
}

test('an agent that only talks gets two sessions, and its last message is quoted', async () => {
  const w = await task(({ attempt }) => ({ text: attempt === 1 ? 'All finished.' : 'Which currency is it?' }), {
    checks: false,
  });
  const { out } = await exits(1, ship(w));
  expect(w.units()).toEqual(['task:t1', 'task:t1']);
  expect(out).toContain('no progress: unit task:t1 after 2 sessions without a commit');
  expect(out).toContain('Which currency is it?');
  expect(w.ledger('escalated')).toMatchObject([{ cause: 'decision' }]);
});

test('ticking every task with no code earns no checkpoint, nor does it cut the real work short', async () => {
  const project = shop({ checks: false });
  const steps = [feeCode(2, 0) + commit('Begin'), feeCode(2) + commit('Finish')];
  const agent = project.agentWith({
    'task:t1': ({ attempt, turn }) =>
      turn > 0 ? undefined : bash((attempt === 1 ? tick('t1') + tick('t2') : feeCode(1)) + commit('Done')),
    'task:t2': ({ turn }) => steps[turn] && bash(steps[turn]),
  });
  const w = await world({ files: project.files, agent });
  await exits(0, ship(w));
  expect(heard(w.sessions[0])).toContain('has changed no file');
  expect(w.units()).toEqual(['task:t1', 'task:t1', 'task:t2']);
  expect(w.sh('cat lib/fee2.js')).toContain('price + 2');
});

test('a bare tick, wrong code and a broken older test are each held, with the failing output', async () => {
  const turns = [
    tick('t1') + commit('Tick'),
    undefined,
    feeCode(1, 7) + commit('Add a wrong fee'),
    undefined,
    feeCode(1) + write('lib/price.js', 'exports.price = () => 41;') + commit('Break the price'),
  ];
  const w = await task(({ attempt, turn }) => (attempt === 1 && turns[turn] ? bash(turns[turn]) : undefined));
  await exits(1, ship(w));
  expect(checkpoints(w)).toEqual(['plan', 'red-tests']);
  expect(heard(w.sessions[1])).toMatch(/Cannot find module[\s\S]*107 == 101[\s\S]*41 == 2\.5/);
  expect(w.sessions[2].prompt).toContain('41 == 2.5');
  expect(w.ledger('escalated')).toMatchObject([{ cause: 'code' }]);
});

test('uncommitted code does not count, survives, and is pointed out to the next session', async () => {
  const w = await task(({ attempt, turn }) =>
    turn > 0 ? undefined : bash(attempt === 1 ? `${tick('t1')}${commit('Tick')}${feeCode(1)}` : commit('Add the fee')),
  );
  await exits(0, ship(w));
  expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t1']);
  expect(w.sessions[2].prompt).toMatch(/uncommitted edits.*lib\/fee1\.js/);
  expect(w.sh('cat lib/fee1.js')).toContain('price + 1');
});

test('a denied tool leaves the unit open, and is named as the cause', async () => {
  const w = await task('git push origin HEAD', { checks: false });
  await exits(1, ship(w));
  expect(w.ledger('escalated')).toMatchObject([{ cause: 'environment', reason: expect.stringContaining('Bash') }]);
  expect(checkpoints(w)).not.toContain('task:t1');
});

test('commits on a detached HEAD or another branch stay reachable, and the run goes on from its own', async () => {
  const scripts = [
    `git checkout -q --detach\n${write('one.txt', '1')}${commit('Detached work')}`,
    `${feeCode(1) + commit('Real work')}git checkout -q -b mine\n${write('two.txt', '2')}${commit('Side work')}`,
    tick('t1') + commit('Tick'),
  ];
  const w = await task(({ attempt, turn }) => (turn === 0 ? bash(scripts[attempt - 1]) : undefined), { checks: false });
  await exits(0, w.cplat('build', RUN));
  expect(w.sh('git log --format=%s --glob=refs/cplat')).toMatch(/Detached work/);
  expect(w.sh('git log --format=%s --glob=refs/cplat --branches')).toMatch(/Side work/);
  expect(w.sh(`git log --format=%s main..${BRANCH}`)).toBe('Tick\nReal work');
  expect(w.sessions[1].prompt).toMatch(/detached HEAD in refs\/cplat\//);
});
