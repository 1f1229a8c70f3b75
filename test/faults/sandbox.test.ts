import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash } from '../support/model.ts';
import { kill, processesOf, survivors, until } from '../support/processes.ts';
import { exits } from '../support/world.ts';
import { smallRun } from './support.ts';

const available = spawnSync('sh', ['-c', 'socat -V && bwrap --ro-bind / / --unshare-all true']).status === 0;
const SANDBOXED = { config: 'review: false\nagent:\n  sandbox: true\n' };

/** In a script, since claude would turn some of these down on reading the command, before the sandbox had a say. */
const PROBES = `common=$(git rev-parse --git-common-dir)
try() { if (eval "$2") 2>/dev/null; then echo "$1"; fi; }
try worktree 'touch inside'
try ledger 'echo >> "$common/cplat/ledger.jsonl"'
try units 'echo >> "$(git rev-parse --git-dir)/cplat-units.json"'
try own-refs 'git update-ref refs/cplat/012-fees/freeze HEAD~'
try base 'git update-ref refs/heads/main HEAD'
try base-deleted 'git update-ref -d refs/heads/main'
try checkout 'touch "$common/../outside"'
try checkout-head 'git -C "$common/.." symbolic-ref HEAD refs/heads/other'
try home 'touch ~/outside'
`;

describe.runIf(available)('agent.sandbox', () => {
  test.for(['loose', 'packed'])('commits with git add -A, and cannot write state or a %s base', async (refs) => {
    const probe = 'git commit -q --allow-empty -m Begin; sh probes.sh > written.txt\n';
    const run = await smallRun(({ turn }) => (turn === 0 ? bash(probe + run.work['task:t1']) : undefined), {
      ...SANDBOXED,
      files: { 'probes.sh': PROBES, '.claude/notes.md': 'Tracked.\n' },
    });
    if (refs === 'packed') run.sh('git pack-refs --all');
    await exits(0, run.ship());
    expect(run.sh('git show main:written.txt')).toBe('worktree');
    expect(run.sh(`git diff --name-only --diff-filter=A ${run.firstCommit} main`)).toBe(
      'inside\nlib/fee1.js\nwritten.txt',
    );
    expect(run.ledger('saved')).toEqual([]);
    expect(await survivors(run)).toEqual([]);
  });

  test("commits with git add -A when it is claude's own settings that turn the sandbox on", async () => {
    const run = await smallRun();
    run.write({ '.claude/settings.json': '{ "sandbox": { "enabled": true } }' }, run.home);
    await exits(0, run.ship());
    expect(run.units()).toEqual(['task:t1']);
  });

  test('leaves nothing behind when the supervisor is killed, or claude is', async () => {
    const run = await smallRun(
      ({ attempt }) => (attempt < 3 ? bash(`touch at${attempt}; sleep 600`) : undefined),
      SANDBOXED,
    );
    const reaches = async (name) =>
      expect(await until(() => run.sessions.length > 0 && existsSync(join(run.worktree(), name))), name).toBe(true);
    const remains = () => run.sh(`find .git '${run.worktree()}' -type f -size 0 ! -perm -u=w`);
    const first = run.ship();
    await reaches('at1');
    first.child.kill('SIGKILL');
    await first;
    expect(await survivors(run)).toEqual([]);
    expect(remains()).toBe('');

    const second = run.cplat('resume', '--max-runs', '1');
    await reaches('at2');
    kill(processesOf(run).find(({ command }) => command.startsWith('claude -p')).pid);
    await exits(1, second);
    expect(await survivors(run)).toEqual([]);
    expect(remains()).toBe('');
    await exits(0, run.cplat('resume'));
    expect(readFileSync(join(run.repo, 'lib/fee1.js'), 'utf8')).toContain('fee');
  });
});
