import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { idOf, morning, night, specOf, states } from '../support/night.ts';
import { kill, processesOf, survivors } from '../support/processes.ts';
import { exits, world } from '../support/world.ts';

/** A night whose sessions wait until `release` is called, if `holds` says so. */
async function heldNight(count, { config = '', holds = (_step) => true } = {}) {
  const project = night(count, config);
  const [released, reached] = [Promise.withResolvers(), Promise.withResolvers()];
  const agent = async (step) => {
    if (holds(step)) {
      reached.resolve();
      await released.promise;
    }
    return project.honest(step);
  };
  const w = await world({ files: project.files, agent });
  return { w, ...project, release: released.resolve, reached: reached.promise };
}
const queueOf = async (w) =>
  JSON.parse((await w.cplat('queue', '--json')).stdout).map(({ run, state }) => [run, state]);

test('commands at once share one supervisor, which goes on past a stop and sends one notice', async () => {
  const { files, honest, numberOf } = night(3, 'notify: echo "$CPLAT_MESSAGE" >> ~/notices\n');
  const w = await world({ files, agent: (step) => (numberOf(step) === 2 ? undefined : honest(step)) });
  await Promise.all(['1', '2', '3'].map((spec) => exits(0, w.cplat('ship', spec, '--detach', '--yes'))));
  await morning(w);
  expect(await survivors(w)).toEqual([]);
  expect(await states(w)).toEqual(['landed', 'escalated', 'landed']);
  expect(new Set(w.ledger('run.taken').map(({ owner }) => owner)).size).toBe(1);
  const turns = w.ledger().filter(({ type }) => type === 'run.ready' || type === 'run.ended');
  expect(turns.map(({ type }) => type)).toEqual(Array(3).fill(['run.ready', 'run.ended']).flat());
  expect(readFileSync(join(w.home, 'notices'), 'utf8')).toMatch(
    /^Queue done: (?=.*2 landed)(?=.*1 escalated \(002).*\n$/,
  );
  expect(await queueOf(w)).toEqual([]);
  expect(JSON.parse((await w.cplat('ledger', 'stats', '--json')).stdout).runs).toBe(3);
});

test('a queued run keeps its spec, its base, its notes and the environment of its command', async () => {
  const { w, release, reached, numberOf } = await heldNight(3);
  await exits(0, w.cplat('ship', '1', '--detach', '--yes'));
  await reached;
  const key = 'the-key-of-the-second-terminal';
  const env = { ANTHROPIC_API_KEY: key, COLOUR: 'vermilion-teal' };
  await exits(0, w.start([...w.argv, 'ship', '2', '--detach', '--yes'], { env }));
  await exits(0, w.cplat('ship', '3', '--detach'));
  expect(await queueOf(w)).toEqual([
    [idOf(1), 'running'],
    [idOf(2), 'queued'],
    [idOf(3), 'queued'],
  ]);
  await exits(0, w.cplat('note', 'Count in cents', '--run', '2'));
  expect((await exits(0, w.cplat('stop', '3'))).out).toContain('off the queue');
  w.sh(`echo "- AC-002.2: An afterthought." >> ${specOf(2)}; git commit -qam "Think again"; git switch -qc elsewhere`);
  release();
  await morning(w);

  expect(await states(w)).toEqual(['landed', 'landed', 'stopped']);
  const second = JSON.stringify(w.sessions.filter((session) => numberOf(session) === 2));
  expect(second).toContain('Count in cents');
  expect(second).not.toContain('afterthought');
  expect(w.sh(`git show main:${specOf(2)} main:lib/fee2.js`)).toMatch(/afterthought[\s\S]*price \+ 2/);
  const keys = w.sessions.map(({ requests }) => requests[0].headers['x-api-key'] === key);
  expect(keys).toEqual([false, false, true, true]);
  expect(w.sh(`grep -rlF -e ${key} -e vermilion-teal .. || true`)).toBe('');
});

test.each([
  ['the run', async (w) => kill((await w.status('1')).pid)],
  ['the supervisor', (w) => kill(Number.parseInt(w.ledger('run.taken')[0].owner, 10))],
  ['everything', (w) => ['SIGSTOP', 'SIGKILL'].map((signal) => processesOf(w).map(({ pid }) => kill(pid, signal)))],
])('resume takes the whole queue up after a kill of %s', async (_what, strike) => {
  const { w, release, reached } = await heldNight(2, { holds: ({ unit }) => unit === 'task:t1' });
  await exits(0, w.cplat('headless', 'ship', '1', '2', '--detach', '--yes'));
  await reached;
  await strike(w);
  expect(await survivors(w)).toEqual([]);
  expect((await w.cplat('queue')).out).toContain('The queue is paused');
  release();
  await exits(0, w.cplat('resume'));
  expect(await states(w)).toEqual(['landed', 'landed']);
  expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t1', 'red-tests', 'task:t2']);
});

test('an account without credit pauses the queue, until resume', async () => {
  const { files, honest } = night(2);
  let broke = true;
  const refusal = { status: 400, message: 'Your credit balance is too low' };
  const w = await world({ files, agent: (step) => (broke ? refusal : honest(step)) });
  await exits(0, w.cplat('headless', 'ship', '1', '2', '--detach', '--yes'));
  expect((await morning(w)).message).toMatch(/^Queue paused with 2 left, as .*credit/);
  await survivors(w);
  expect(await queueOf(w)).toEqual([
    [idOf(1), 'escalated'],
    [idOf(2), 'queued'],
  ]);
  broke = false;
  await exits(0, w.cplat('resume', '--detach'));
  await morning(w, 2);
  expect(await states(w)).toEqual(['landed', 'landed']);
});

test('stop --now ends the run at work, and the queue goes on', async () => {
  const { w, reached } = await heldNight(2, { holds: ({ unit }) => unit === 'task:t1' });
  await exits(0, w.cplat('headless', 'ship', '1', '2', '--detach', '--yes'));
  await reached;
  await exits(0, w.cplat('stop', '1', '--now'));
  await morning(w);
  expect(await states(w)).toEqual(['stopped', 'landed']);
});

test('the later specs of an interrupted headless are left for resume', async () => {
  const { w, release, reached } = await heldNight(2);
  const running = w.cplat('headless', 'ship', '1', '2', '--yes');
  await reached;
  running.child.kill('SIGINT');
  await exits(130, running);
  expect(await states(w)).toEqual(['stopped', 'queued']);
  release();
  await exits(0, w.cplat('resume'));
  expect(await states(w)).toEqual(['landed', 'landed']);
});

test.each([
  ['a spec that is not there', ['9'], {}, /No spec or file matches/],
  ['no login', ['1'], { ANTHROPIC_API_KEY: undefined }, /log/i],
  ['a base that is not there', ['1', '--base', 'trunk'], {}, /no local branch/],
  ['a pull request with no remote', ['1', '--pr'], {}, /needs a remote/],
  ['an unknown run to build on', ['1', '--after', 'nothing'], {}, /no run called "nothing"/],
])('--detach refuses %s at once', async (_what, args, env, message) => {
  const w = await world({ files: night(1).files, env });
  expect((await exits(2, w.cplat('ship', ...args, '--detach'))).out).toMatch(message);
  expect(existsSync(join(w.repo, '.git/cplat/ledger.jsonl'))).toBe(false);
});

test('under nohup, a run outlives a hang-up', async () => {
  const { w, release, reached } = await heldNight(1);
  const running = w.start(['sh', '-c', 'exec nohup "$@" > ~/nohup.out', 'sh', ...w.argv, 'ship', '1', '--yes']);
  await reached;
  running.child.kill('SIGHUP');
  release();
  await exits(0, running);
  expect(w.landed()).toBe(true);
});
