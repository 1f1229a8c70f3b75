import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash } from '../support/model.ts';
import { kill, processesOf, survivors, until } from '../support/processes.ts';
import { RUN, SPEC_DIR } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { costly, smallRun } from './support.ts';

/** Children that leave their parent, and their session too. */
const STRAYS = `nohup sleep 600 >/dev/null 2>&1 &
(perl -MPOSIX -e 'setsid; exec @ARGV' sleep 600 >/dev/null 2>&1 &)
`;
const STUBBORN = '(trap "" INT TERM HUP; sleep 600) &\n';
const stayAt = (name) => `touch ~/${name}; sleep 600`;
const gitDirOf = (run) => run.sh('git rev-parse --absolute-git-dir', run.worktree());

describe('signals', () => {
  test('each signal ends the agent and all it started, counts its spend and keeps its edits', async () => {
    const signals = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129, SIGKILL: null };
    const run = await smallRun(({ attempt, turn }) => {
      if (attempt > 4 || turn > 0) return undefined;
      const stubborn = attempt === 4 ? STUBBORN : '';
      return costly(bash(`echo ${attempt} >> draft.txt\n${STRAYS}${stubborn}${stayAt(`session${attempt}`)}`));
    });
    for (const [index, [signal, code]] of Object.entries(signals).entries()) {
      // A group of its own, which is signalled as a whole, as a terminal or a job runner does.
      const running = run.start([...run.argv, 'ship', RUN, '--yes'], { detached: true });
      await run.reaches(`session${index + 1}`);
      expect(await until(() => run.ledger('session.spend').length > index), signal).toBe(true);
      kill(-running.child.pid, signal);
      await exits(code, running);
      expect(await survivors(run), signal).toEqual([]);
      const { state, spentUsd } = await run.status();
      expect(state).toBe('stopped');
      expect(spentUsd).toBeCloseTo(run.ledger('session.spend')[0].usd * (index + 1));
    }
    await exits(0, run.cplat('resume'));
    expect(run.endings()).toEqual(['interrupted', 'interrupted', 'interrupted', 'killed', 'finished']);
    for (const { usd } of run.ledger('session.ended').slice(0, 4)) expect(usd).toBeGreaterThan(0.5);
    expect(run.sh('git show main:draft.txt')).toBe('1\n2\n3\n4');
  });

  test('a gate dies with cplat even with its environment emptied, and what it left does not land', async () => {
    // More than a pipe holds: once cplat has read it, it has also told its watchdog of the gate's process group.
    const heard = 'head -c 2000000 /dev/zero';
    const gate = `if [ -e lib/fee1.js ] && [ ! -e ~/$SIGNAL ]; then ${heard}; touch report.out; (nohup sleep 600 &); ${stayAt('$SIGNAL')}; fi`;
    const run = await smallRun(undefined, {
      tasks: 2,
      files: { 'gate.sh': gate },
      gates: 'test: exec env -i HOME="$HOME" PATH="$PATH" SIGNAL="$SIGNAL" sh gate.sh',
    });
    for (const signal of ['SIGTERM', 'SIGKILL']) {
      run.env.SIGNAL = signal;
      const running = run.ship();
      await run.reaches(signal);
      running.child.kill(signal);
      await running;
      expect(await survivors(run), signal).toEqual([]);
    }
    await exits(0, run.cplat('resume'));
    expect(run.units()).toEqual(['task:t1', 'task:t2']);
    expect(run.sh('git ls-files')).not.toContain('report.out');
  });

  test('a run that ends well leaves nothing running, and keeps the machine awake only meanwhile', async () => {
    const inhibitor = '#!/bin/sh\necho "$@" > ~/awake\nfor last; do :; done\nexec "$last"\n';
    const run = await smallRun(({ turn }) => (turn === 0 ? bash(STRAYS + run.work['task:t1']) : undefined), {
      files: { 'gate.sh': STRAYS },
      gates: 'test: sh gate.sh',
    });
    run.write({ 'systemd-inhibit': inhibitor, caffeinate: inhibitor }, run.bin);
    await exits(0, run.ship());
    expect(await survivors(run)).toEqual([]);
    expect(readFileSync(join(run.home, 'awake'), 'utf8')).toMatch(/^(--what=idle|-i) /);
  });
});

describe('rivals', () => {
  test('a second supervisor is refused; after a kill that takes the watchdog too, resume ends the first writer', async () => {
    let orphans = [];
    const run = await smallRun(({ attempt, turn }, rig) => {
      if (attempt === 1) return bash(stayAt('working'));
      if (turn === 0) orphans = processesOf(rig).filter(({ command }) => command.startsWith('sleep 600'));
      return undefined;
    });
    const first = run.ship();
    await run.reaches('working');
    expect((await exits(2, run.cplat('resume'))).out).toContain(`pid ${first.child.pid}`);

    kill(processesOf(run).find(({ command }) => command.startsWith('/bin/sh -c while read')).pid);
    first.child.kill('SIGKILL');
    await first;
    await exits(0, run.cplat('resume'));
    expect(orphans).toEqual([]);
    expect(await survivors(run)).toEqual([]);
  });

  test('two specs run side by side, and both land', async () => {
    const other = 'docs/specs/013-tax';
    const plan = '---\ntasks:\n  - id: tax\n    title: Add tax\n    done: false\n---\n';
    const run = await smallRun(
      async ({ unit, turn }, rig) => {
        await until(() => rig.sessions.length === 2);
        if (unit !== 'task:tax' || turn > 0) return undefined;
        return bash(`echo 20 > tax.txt; perl -pi -e s/false/true/ ${other}/plan.md; git add -A; git commit -qm Tax`);
      },
      { files: { [`${other}/spec.md`]: '# Tax\n\nAdd tax.\n', [`${other}/plan.md`]: plan } },
    );
    await Promise.all([exits(0, run.ship()), exits(0, run.cplat('ship', '013', '--yes'))]);
    expect(run.sh('git ls-files tax.txt lib/fee1.js; git status --short')).toBe('lib/fee1.js\ntax.txt');
    expect(run.sessions).toHaveLength(2);
  });
});

describe('damaged state', () => {
  const ledgerOf = (run) => join(run.repo, '.git/cplat/ledger.jsonl');
  const oneMore = (run) => exits(1, run.cplat('resume', '--max-runs', '1'));

  test('stale locks, a torn ledger, a broken units file and a deleted worktree cost no session', async () => {
    const run = await smallRun(undefined, { tasks: 3 });
    await exits(1, run.cplat('ship', RUN, '--yes', '--max-runs', '1'));

    const locks = join(run.repo, '.git/cplat/runs', RUN);
    // The second names this very process, with another start time: a pid that has been handed on.
    for (const owner of ['999999_1', `${process.pid}_99999999999`])
      writeFileSync(join(locks, `supervisor.${owner}.a.lock`), '');
    writeFileSync(join(gitDirOf(run), 'index.lock'), '');
    writeFileSync(join(gitDirOf(run), 'cplat-units.json'), '{"version": 1, "uni');
    appendFileSync(ledgerOf(run), '{"v":1,"at":"2027-01-01T00:00:00.000Z","run":"012-fees","type":"checkp');
    await oneMore(run);
    const { units } = JSON.parse(readFileSync(join(gitDirOf(run), 'cplat-units.json'), 'utf8'));
    expect(units.find(({ id }) => id === 'task:t2').status).toBe('done');

    rmSync(run.worktree(), { recursive: true });
    const { out } = await exits(0, run.cplat('resume'));
    expect(out).toMatch(/ledger\.jsonl:\d+: this line is damaged/);
    expect(readFileSync(ledgerOf(run), 'utf8')).toContain('"type":"checkp\n');
    expect(run.units()).toEqual(['task:t1', 'task:t2', 'task:t3']);
  });

  test('state from a newer cplat is refused and left as it is', async () => {
    const run = await smallRun();
    await exits(0, run.cplat('ship', RUN, '--unit', 'plan'));
    const newer = [
      [join(gitDirOf(run), 'cplat-units.json'), () => '{"version": 2}'],
      [ledgerOf(run), (text) => `${text}{"v":2,"at":"2027-01-01T00:00:00.000Z","run":"${RUN}","type":"x"}\n`],
    ];
    for (const [path, change] of newer) {
      const before = readFileSync(path, 'utf8');
      writeFileSync(path, change(before));
      expect((await exits(2, run.cplat('resume'))).out).toMatch(/format version 2.*\nUpgrade cplat/);
      expect(readFileSync(path, 'utf8')).toBe(change(before));
      writeFileSync(path, before);
    }
    expect(run.sessions).toEqual([]);
  });
});

test('a kill while git updates the base lands once', async () => {
  const run = await smallRun();
  const hook = `#!/bin/sh\nif [ "$1" = prepared ] && grep -q refs/heads/main && [ ! -e ~/landing ]; then ${stayAt('landing')}; fi\n`;
  run.write({ '.git/hooks/reference-transaction': hook, [`${SPEC_DIR}/spec.md`]: '# Fees\n\nNot committed yet.\n' });
  const running = run.ship();
  await run.reaches('landing');
  running.child.kill('SIGKILL');
  await running;
  await exits(0, run.cplat('resume'));
  expect(run.sh('git reflog main').split('\n')).toHaveLength(2);
  expect(run.sh('git status --short')).toBe('');
  expect(existsSync(join(run.repo, 'lib/fee1.js'))).toBe(true);
  expect(await survivors(run)).toEqual([]);
});
