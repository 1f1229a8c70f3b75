import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { measureMemory } from '../../bench/memory.ts';
import { bash } from '../support/model.ts';
import { exits } from '../support/world.ts';
import { smallRun } from './support.ts';

test('neither a gate nor a line of the stream is held in memory', async () => {
  const floods = ['gate', 'sessionInOneLine'];
  const peaks = await measureMemory({ gateMb: 120, sessionMb: 120, only: ['quiet', ...floods] });
  for (const flood of floods) expect(peaks[flood] - peaks.quiet, flood).toBeLessThan(80);
});

test('a write that fails halfway stops the run clearly, and it resumes', async () => {
  const run = await smallRun();
  // In blocks of 512 bytes: room for the first entries of the ledger, and for no session.
  const limited = run.start([
    'sh',
    '-c',
    'trap "" XFSZ; ulimit -f 3; exec "$@"',
    'sh',
    ...run.argv,
    'ship',
    '012',
    '--yes',
  ]);
  expect((await exits(1, limited)).out).toMatch(/the disk is full[\s\S]*cplat resume 012-fees/);
  // Which it is depends on whether the ledger still had room to say why.
  expect((await run.status()).state).toMatch(/stopped|escalated/);
  await exits(0, run.cplat('resume'));
  expect(run.units()).toEqual(['task:t1']);
});

test('a disk that fills during a session gets no second one, and the run resumes', async ({ skip }) => {
  const run = await smallRun(({ attempt, turn }) => {
    if (attempt > 1 || turn > 0) return undefined;
    run.sh(`cat /dev/zero > '${filler}' || true`);
    return bash(run.work['task:t1']);
  });
  const [gitDir, aside] = [join(run.repo, '.git'), join(run.root, 'aside')];
  const filler = join(gitDir, 'filler');
  run.sh(`mv .git '${aside}'`);
  mkdirSync(gitDir);
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', gitDir]).status !== 0)
    skip('mounting is not allowed');
  onTestFinished(() => void spawnSync('umount', ['-l', gitDir]));
  run.sh(`cp -R '${aside}/.' .git`);

  for (const call of [run.ship, () => run.cplat('resume')]) {
    expect((await exits(1, call())).out).toMatch(/the disk is full[\s\S]*cplat resume 012-fees/);
    expect((await run.status()).run).toBe('012-fees');
  }
  expect(run.sessions).toHaveLength(1);
  // Not even the lock can be written.
  run.sh(`cat /dev/zero >> '${filler}' || true`);
  expect((await exits(1, run.cplat('resume'))).out).toContain('The disk is full. Free some space');
  rmSync(filler);
  await exits(0, run.cplat('resume'));
});
