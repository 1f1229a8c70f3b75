import { expect, test } from 'vitest';
import { ship } from '../guard/scripted.ts';
import { bash } from '../support/model.ts';
import { commit, RUN, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const small = (options = {}) => shop({ tasks: 1, checks: false, ...options });
const sessions = (scripts) => ({
  files: small().files,
  agent: ({ attempt, turn }) => (turn === 0 ? bash(scripts[attempt - 1]) : undefined),
});

test('empty commits, reworded amends and a return to an earlier tree are not progress', async () => {
  const w = await world(
    sessions([
      write('a.txt', 'a') + commit('Try a'),
      'git commit -q --amend -m "Try a, really"; git commit -q --allow-empty -m Nothing',
      `git rm -q a.txt; ${commit('Try without')}`,
    ]),
  );
  const { out } = await exits(1, ship(w));
  expect(w.ledger('session.ended').map(({ progress }) => progress)).toEqual([true, false, false]);
  expect(out).toContain('no progress');
});

test('the default budget ends useless commits, and counts what a killed session spent', async () => {
  const usage = { output_tokens: 300_000 };
  const w = await world({
    files: small().files,
    agent: ({ attempt, turn }) => {
      if (turn === 0) return { ...bash(write('junk.txt', attempt) + commit('More junk')), usage };
      return attempt === 1 ? { hang: true } : undefined;
    },
  });
  const first = ship(w);
  await expect.poll(() => w.sessions[0]?.requests.length, { timeout: 60_000 }).toBe(2);
  await expect.poll(() => w.ledger('session.spend').length, { timeout: 60_000 }).toBeGreaterThan(0);
  first.child.kill('SIGKILL');
  await first;

  const { out } = await exits(1, w.cplat('resume'));
  expect(out).toMatch(/budget spent: \$[\d.]+ of \$15/);
  const ended = w.ledger('session.ended');
  const spent = (entries) => entries.reduce((sum, { usd }) => sum + usd, 0);
  expect(ended[0].ending).toBe('killed');
  expect(spent(ended.slice(1))).toBeLessThan(15);
  expect(spent(ended)).toBeGreaterThanOrEqual(15);

  await exits(1, w.cplat('resume'));
  expect(w.ledger('session.ended')).toHaveLength(ended.length);
});

test('a task may take four sessions, each with a real commit', async () => {
  const part = (n) => write(`lib/part${n}.js`, `exports.n = ${n};`) + (n === 4 ? tick('t1') : '') + commit(`Part ${n}`);
  const w = await world(sessions([1, 2, 3, 4].map(part)));
  await exits(0, ship(w));
  expect(w.sessions).toHaveLength(4);
});

test('a red lint, a failing setup and a missing program are each said before any session', async () => {
  const w = await world({ files: small().files });
  const cases = {
    'gates: { lint: "echo bad style; exit 1", test: "true" }': /lint: .* exited 1\nbad style[\s\S]*--allow-red/,
    'setup: "echo no network; exit 3"\ngates: { test: "true" }': /setup: .* exited 3\nno network/,
    'gates: { test: no-such-runner }': /no-such-runner[\s\S]*Install the missing program/,
  };
  for (const [config, said] of Object.entries(cases)) {
    w.write({ 'cplat.yaml': config });
    expect((await exits(2, ship(w))).out).toMatch(said);
  }
  expect(w.sessions).toEqual([]);
});

test('a test gate that fails once, on the base and at verification, is rerun and shown as flaky', async () => {
  const project = small({ gates: 'test: sh flaky.sh' });
  const flaky = 'mark="$HOME/seen-$(basename "$PWD")"; test -e "$mark" || { touch "$mark"; exit 1; }';
  const w = await world({ files: { ...project.files, 'flaky.sh': flaky }, agent: project.honest });
  const { out } = await exits(3, w.cplat('ship', RUN));
  expect(out).toMatch(/Flaky.*: sh flaky\.sh/);
  const reruns = w.ledger('gate').filter(({ flaky }) => flaky);
  expect(reruns.map(({ checkout }) => checkout)).toEqual(['work', 'fresh']);
  expect(w.units()).toEqual(['task:t1']);
});
