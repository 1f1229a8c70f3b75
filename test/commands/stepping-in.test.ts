import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textIn } from '../support/model.ts';
import { RUN, shop } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

/** Types `script` into whatever `cplat open` starts. */
function opening(w, script, ...args) {
  const running = w.start([...w.argv, 'open', ...args], { stdio: 'pipe', env: { SHELL: '/bin/sh' } });
  running.child.stdin.write(script);
  return running;
}

test("open starts claude on the stalled unit's last conversation, or on a new one if that is gone", async () => {
  const w = await world({ files: shop({ tasks: 1, checks: false }).files });
  await exits(1, w.cplat('ship', '012'));
  const { worktree } = await w.status();
  const asked = w.sessions.at(-1).requests.length;

  // With its input from a pipe, the real claude answers once and exits.
  const resumed = opening(w, 'What went wrong?');
  resumed.child.stdin.end();
  expect((await exits(0, resumed)).out).toContain('To have task:t1 checked and committed, type: cplat done');
  const request = textIn(w.sessions.at(-1).requests[asked].body.messages);
  for (const part of ['--unit task:t1', 'What went wrong?', worktree]) expect(request).toContain(part);

  rmSync(join(w.home, '.claude/projects'), { recursive: true });
  const afresh = opening(w, '');
  afresh.child.stdin.end();
  expect((await exits(2, afresh)).out).toMatch(/no longer has that conversation.*needs a terminal/s);
  expect((await exits(2, w.start([...w.argv, 'open'], { env: { CI: 'true' } }))).out).toContain('CI is set');
});

test('resume credits what was committed in open, and clean then loses nothing', async () => {
  const config = 'review: false\ncopy: [.env]\nagent: { command: "cat > /dev/null" }\n';
  const project = shop({ tasks: 1, checks: false, config });
  const w = await world({ files: { ...project.files, '.gitignore': '.env\n', '.env': 'SIZE=3\n' } });
  await exits(1, w.cplat('build', '012'));
  const { worktree } = await w.status();
  const logDir = join(w.repo, '.git/cplat/runs', RUN);
  const swept = JSON.parse((await exits(0, w.cplat('clean', '--json'))).stdout);
  expect(swept).toMatchObject({ cleaned: [], unfinished: [RUN] });
  await exits(2, w.cplat('clean', '012'));

  rmSync(worktree, { recursive: true });
  const inside = opening(w, `cat .env\n${project.work['task:t1']}echo committed all\n`);
  await inside.sees(/committed all/);
  expect((await exits(2, w.cplat('resume'))).out).toContain('held by cplat open');
  inside.child.stdin.end();
  expect((await exits(0, inside)).out).toMatch(/made again.*SIZE=3.*1 new commit\./s);
  await exits(0, w.cplat('resume'));
  expect(w.ledger('session.started')).toHaveLength(2);

  w.write({ 'draft.txt': 'not committed' }, worktree);
  const ledger = readFileSync(join(w.repo, '.git/cplat/ledger.jsonl'), 'utf8');
  expect((await exits(0, w.cplat('clean', '--dry-run'))).out).toContain('would remove its worktree and logs');
  expect([worktree, logDir].map(existsSync)).toEqual([true, true]);
  const [{ saved }] = JSON.parse((await exits(0, w.cplat('clean', '--json'))).stdout).cleaned;
  expect([worktree, logDir].map(existsSync)).toEqual([false, false]);
  expect(w.sh(`git show ${saved}:draft.txt`)).toBe('not committed');
  expect(readFileSync(join(w.repo, '.git/cplat/ledger.jsonl'), 'utf8')).toBe(ledger);
  expect((await exits(0, w.cplat('logs'))).out).toContain('transcript has been removed');
  await exits(0, w.cplat('ship', '012', '--yes'));
  expect(w.landed()).toBe(true);
});
