import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { missing } from '../player/rig.ts';
import { API_KEY } from '../support/machine.ts';
import { bash } from '../support/model.ts';
import { until } from '../support/processes.ts';
import { RUN, shop } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const widest = (text) => Math.max(...text.split('\n').map((line) => line.length));

function gate() {
  let open: (value?: unknown) => void = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test('a run is watched, given a note and stopped from another terminal', async () => {
  const project = shop({ tasks: 2, checks: false });
  const [atFirst, goOn, atSecond] = [gate(), gate(), gate()];
  const agent = project.agentWith({
    'task:t1': async ({ turn }) => {
      if (turn === 0) return bash(`printf 'from the \\033[31mtool\\n'; seq 100; : ${'x'.repeat(200)}`);
      atFirst.open();
      await goOn.opened;
      return bash(project.work['task:t1']);
    },
    'task:t2': () => {
      atSecond.open();
      return { hang: true };
    },
  });
  const w = await world({ files: project.files, agent });
  const shipping = w.cplat('ship', '012');
  await atFirst.opened;
  // The model hears of a tool call directly, and the supervisor later, from claude's output.
  await until(async () => (await w.status()).activity?.startsWith('Bash printf'));

  const watch = w.cplat('status', '--watch');
  const watchJson = w.cplat('status', '--watch', '--json');
  const logs = w.cplat('logs', '--follow');
  const ledger = w.cplat('ledger', '-n', '1', '--follow', '--json');
  await Promise.all([
    watch.sees(/\d\d:\d\d {2}task:t1/),
    watchJson.sees(/running/),
    logs.sees(/tool/),
    ledger.sees(/session/),
  ]);
  expect((await exits(2, w.cplat('note', '012', 'in cents'))).out).toContain(`cplat note --run ${RUN}`);
  await exits(0, w.cplat('note', `- prices are in cents, ${API_KEY}`));
  expect((await exits(0, w.cplat('stop'))).out).toContain('next checkpoint');
  goOn.open();
  await exits(1, shipping);
  expect(w.units()).toEqual(['task:t1']);

  const watched = (await exits(0, watch)).out;
  expect(watched).toMatch(/now +Bash printf.*\nspent .*\$0\.00 of \$15\.00/);
  expect(watched).toMatch(/stopped {2}3 of 6 units.*✓ task:t1 +done.*Next: cplat resume 012-fees\n$/s);
  expect(watched).not.toContain('\x1b');
  expect(widest(watched)).toBeLessThanOrEqual(80);
  expect(jsonLines((await exits(0, watchJson)).stdout).at(-1).state).toBe('stopped');
  const read = (await exits(0, logs)).out;
  expect(read).toMatch(/task:t1, session 1.*│ from the tool.*more lines.*│ 100\n.*✓ test: `node --test` passed/s);
  expect(read).not.toContain('\x1b');
  await ledger.sees(/run\.ended/);
  ledger.child.kill();
  const followed = jsonLines((await ledger).stdout);
  expect(followed).toEqual(w.ledger().slice(-followed.length));

  const resuming = w.cplat('resume');
  await atSecond.opened;
  expect(w.sessions[1].prompt).toContain('- prices are in cents, [redacted]');
  const stopped = JSON.parse((await exits(0, w.cplat('stop', '--now', '--json'))).stdout);
  expect(stopped).toMatchObject({ state: 'stopped', pid: null });
  await exits(143, resuming);

  const [again, full, typo, all] = await Promise.all([
    exits(0, w.cplat('stop', '012')),
    exits(0, w.cplat('logs', 't1', '--full')),
    exits(2, w.cplat('logs', 'tsak:t1')),
    exits(0, w.cplat('status', '--all')),
  ]);
  expect(again.out).toContain('is not running');
  expect(full.out).toMatch(/--unit task:t1.*│ 50\n/s);
  expect(typo.out).toContain('Did you mean "task:t1"?');
  expect(all.out).toMatch(/012-fees +stopped +3\/6/);
});

test('notify hears once of an outage, an escalation and a landing, and its failure changes nothing', async () => {
  const project = shop({ tasks: 1, checks: false, config: 'review: false\nnotify: ./notify.sh\n' });
  const blocked = `cplat done --blocked '$(touch hacked) ${API_KEY}'`;
  const agent = project.agentWith({
    'task:t1': ({ attempt, turn }) => {
      if (attempt === 1) return { status: 529 };
      return turn === 0 ? bash(blocked) : undefined;
    },
  });
  const notifier = '#!/bin/sh\ncat /dev/stdin >> ../heard\necho "$CPLAT_MESSAGE" >> ../said\necho no network\nexit 7\n';
  const w = await world({
    files: { ...project.files, 'notify.sh': notifier },
    agent,
    env: { CLAUDE_CODE_MAX_RETRIES: '0' },
  });

  expect((await exits(1, w.cplat('ship', '012', '--yes'))).out).toContain('notify exited 7: no network');
  await exits(0, w.cplat('skip', 't1'));
  await exits(0, w.cplat('resume'));

  // A run does not wait for one notifier before it starts the next.
  const heard = jsonLines(readFileSync(join(w.root, 'heard'), 'utf8')).sort((a, b) => a.at.localeCompare(b.at));
  expect(heard).toEqual([...w.ledger('wait'), ...w.ledger('escalated'), w.ledger('run.ended').at(-1)]);
  expect(heard.at(-1)).toMatchObject({ run: RUN, state: 'landed' });
  expect(readFileSync(join(w.root, 'said'), 'utf8')).toContain('blocked: $(touch hacked) [redacted]');
  expect(existsSync(join(w.repo, 'hacked'))).toBe(false);
  expect((await exits(2, w.cplat('note', 'too late'))).out).toContain('has landed');
});

test.skipIf(process.platform !== 'linux' || missing('script'))(
  'on a terminal, a run with no notify setting tells the desktop',
  async () => {
    const w = await world({ files: shop({ tasks: 1, checks: false, config: 'agent: { command: cat }\n' }).files });
    w.write({ 'notify-send': '#!/bin/sh\nprintf "%s\\n" "$@" >> "$HOME/desktop"\n' }, w.bin);
    await exits(1, w.cplat('ship', '012'));
    const resume = [...w.argv, 'resume'].map((word) => `'${word}'`).join(' ');
    await exits(1, w.start(['script', '-qec', resume, '/dev/null'], { stdio: 'pipe' }));
    expect(readFileSync(join(w.home, 'desktop'), 'utf8')).toMatch(
      /^--app-name=cplat\nRun 012-fees escalated: no progress.*\n$/,
    );
  },
);
