import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { endJob, markName } from '../../../src/host/process/sweep.ts';
import { ownId, processTable, psTable } from '../../../src/host/process/table.ts';
import { scratchMachine } from '../../support/machine.ts';
import { kill, processesOf, survivors } from '../../support/processes.ts';

const SETSID = `perl -MPOSIX -e 'setsid; exec @ARGV'`;

function machine() {
  const home = `/nowhere/${randomUUID()}`;
  onTestFinished(() => survivors({ home }, 0));
  return { home, env: (job) => ({ HOME: home, PATH: '/usr/bin:/bin', [markName(ownId())]: job }) };
}

// `ps` is what macOS uses. On Linux it runs against procps.
describe.each([
  ["this system's table", processTable],
  ['the ps table', psTable],
])('%s', (_, table) => {
  test('gives a process one id while it lives, and none after', async () => {
    const child = spawn('sleep', ['600']);
    const id = table.idOf(child.pid);
    expect(id).toMatch(new RegExp(`^${child.pid}_\\d+$`));
    expect(table.idOf(child.pid)).toBe(id);
    kill(child.pid);
    await once(child, 'exit');
    expect(table.idOf(child.pid)).toBeUndefined();
  });

  test("finds a job's strays by mark, group and parent, and spares another job", async () => {
    const [ours, other] = [machine(), machine()];
    const bare = 'env -i HOME="$HOME"';
    const script = `(${SETSID} sh -c '${bare} sleep 600 & echo; wait' &); (${bare} sh -c 'echo; sleep 600' &)`;
    const job = spawn('sh', ['-c', script], { env: ours.env('work-1'), detached: true });
    spawn('sleep', ['600'], { env: other.env('work-2'), detached: true });
    let ready = '';
    while (ready.length < 2) ready += await once(job.stdout, 'data');

    await endJob(ownId(), 'work-1', job.pid, table);
    expect(processesOf(ours)).toEqual([]);
    expect(processesOf(other)).toHaveLength(1);
  });

  test.for([
    ["ends an orphan that shows no mark in cplat's own checkout", 'cplat/work', 0],
    ["spares such an orphan in a folder of the operator's", 'theirs', 1],
  ])('%s', async ([, name, left], { skip }) => {
    using scratch = scratchMachine();
    const ours = machine();
    vi.stubEnv('XDG_STATE_HOME', scratch.root);
    onTestFinished(() => void vi.unstubAllEnvs());
    const cwd = join(scratch.root, name);
    mkdirSync(cwd, { recursive: true });
    const script = `${SETSID} env -i HOME="$HOME" sh -c 'echo $$; exec sleep 600 >&- 2>&-' &`;
    const pid = Number(spawnSync('sh', ['-c', script], { cwd, env: ours.env('work-1') }).stdout);
    skip(table.youngerThan(ownId()).find((row) => row.pid === pid).parent !== 1, 'A subreaper adopts orphans here.');
    skip(
      table === psTable && !process.env.CI && !existsSync('/usr/bin/lsof') && !existsSync('/usr/sbin/lsof'),
      'Install lsof.',
    );

    await endJob(ownId(), 'work-1', undefined, table, cwd);
    expect(processesOf(ours)).toHaveLength(left);
  });
});

test.runIf(process.platform === 'linux')('finds a stray that is changing program as its parent exits', async () => {
  const ours = machine();
  for (let round = 0; round < 40; round++) {
    const env = ours.env(`work-${round}.`);
    const { pid } = spawnSync('sh', ['-c', 'setsid nohup sleep 600 &'], { env, detached: true, stdio: 'ignore' });
    await endJob(ownId(), `work-${round}.`, pid);
  }
  expect(processesOf(ours)).toEqual([]);
});
