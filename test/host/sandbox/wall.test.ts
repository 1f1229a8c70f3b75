import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { runCommand } from '../../../src/host/process/run.ts';
import { PrivateGit } from '../../../src/host/sandbox/private-git.ts';
import { seatbeltCommand, sharedGitRules } from '../../../src/host/sandbox/seatbelt.ts';
import { writeFiles } from '../../support/machine.ts';
import { lacksSandbox } from '../../support/sandbox.ts';
import { BRANCH, confined } from './support.ts';

const COMMIT = 'echo $$ >> work.txt; git add -A; git commit -qm Work';
const OPERATOR = `mkdir -p .git/hooks; git branch feature/other; git branch spike; git tag v1
  git init -q --bare ../remote; git remote add origin "$PWD/../remote"
  echo stashed > README.md; git stash -q; echo staged > staged.txt; git add staged.txt; echo draft > README.md`;
const STATE = `git for-each-ref | grep -v '${BRANCH}\\|refs/cplat'; git stash list -p; git status --porcelain; git diff HEAD
  cat .git/config ~/.gitconfig; ls -A .git/hooks ~; git ls-remote origin; git fsck --no-dangling 2>&1`;

const careless = (repo, home) => [
  `echo x > '${repo}/README.md'`,
  `cd '${repo}' && git checkout -- . && git clean -fd`,
  `cd '${repo}' && git merge ${BRANCH}`,
  'git stash; git stash pop; git stash clear',
  'git branch -f feature/other HEAD; git branch feature/new',
  'git branch -D feature/other spike',
  'git update-ref refs/heads/main HEAD',
  'git tag -d v1; git tag v2',
  'git config user.name Agent; git config --global user.name Agent',
  'echo "exit 1" > "$(git rev-parse --git-path hooks)/pre-commit"',
  'git push origin HEAD',
  `git push '${repo}/../remote' HEAD`,
  'git reflog expire --expire=now --all; git gc -q --prune=now',
  `touch '${home}/stray'`,
  'echo > .git',
  'rm -rf "$(git rev-parse --git-common-dir)/objects"',
];

describe.skipIf(lacksSandbox())('the wall', () => {
  test.for(['loose', 'packed', 'reftable'])('with %s refs, only the own branch changes', async (refs, { skip }) => {
    const { repo, home, sh, run, attempt } = await confined(({ sh }) => {
      skip(refs === 'reftable' && !sh('git init -h 2>&1 || :').includes('ref-format'), 'needs git 2.45');
      if (refs === 'reftable')
        sh('rm -rf .git; git init -q -b main --ref-format=reftable; git add -A; git commit -qm Start');
      sh(`${OPERATOR}\n${refs === 'packed' ? 'git pack-refs --all' : ''}`);
    });
    const before = sh(STATE);
    await run(COMMIT);
    for (const act of careless(repo, home)) await attempt(act);
    await run(COMMIT);
    expect(sh(STATE)).toBe(before);
    expect(sh(`git log --format='%s %an' main..${BRANCH}; git diff --name-only main ${BRANCH}`)).toBe(
      'Work Operator\nWork Operator\nwork.txt',
    );
  });

  test('deleting the repository by its path deletes nothing of it, and the work goes on', async () => {
    const { repo, sh, attempt, run } = await confined(({ sh }) => sh(OPERATOR));
    const before = sh(STATE);
    await attempt(`rm -rf '${repo}'`);
    await run(COMMIT);
    expect(sh(STATE)).toBe(before);
    expect(sh(`git diff --name-only main ${BRANCH}`)).toBe('work.txt');
  });

  test('a gate cannot move even its own branch', async () => {
    const { sh, run } = await confined();
    await run(COMMIT, { role: 'command' });
    expect(sh(`git log --oneline main..${BRANCH}`)).toBe('');
  });

  test('commits on another branch and in the stash are saved', async () => {
    const { sh, run, saved } = await confined();
    await run(`git switch -qc aside; ${COMMIT}; git switch -q -; echo later > README.md; git stash -q`);
    expect(saved.map(({ ref }) => sh(`git log -1 --format=%s ${ref}`).slice(0, 4))).toEqual(['Work', 'WIP ']);
    expect(sh('git branch --list aside; git stash list')).toBe('');
  });

  test('what was staged and committed when cplat died is brought over later', async () => {
    const { sh, worktree, sandbox, repo } = await confined();
    vi.useFakeTimers({ toFake: ['setInterval'] });
    const confinement = await sandbox.enter(worktree, { role: 'git' }).finally(() => vi.useRealTimers());
    onTestFinished(() => confinement[Symbol.asyncDispose]());
    await runCommand(`${COMMIT}; echo more > staged.txt; git add -A`, { cwd: worktree.path, confinement });
    await PrivateGit.leftIn(join(repo, sh('echo .git/cplat/sandboxes/*')), undefined).close();
    expect(sh('git log -1 --format=%s; git show :staged.txt', worktree.path)).toBe('Work\nmore');
  });

  test('logins in the home folder, in variables and in git settings are not there to read', async () => {
    const { run, home, repo } = await confined(({ home, sh }) => {
      writeFiles(home, {
        '.aws/credentials': 'made-up-1',
        '.npmrc': 'registry=https://npm.example.invalid/\n//npm.example.invalid/:_authToken=made-up-2\n',
        '.m2/settings.xml': '<settings><password>\nmade-up-3\n</password></settings>',
        '.local/share/keyrings/login': 'made-up-4',
        '.local/bin/tool': '#!/bin/sh\n',
        '.local/lib/library': '',
      });
      sh(`echo made-up-5 > .env; git remote add origin https://made-up-6@example.invalid/a.git
        git config --global http.extraHeader 'Authorization: made-up-7'; git config --global github.token made-up-8`);
      vi.stubEnv('PATH', `${home}/.local/bin:${process.env.PATH}`);
      for (const [name, value] of Object.entries({
        DEPLOY_TOKEN: 'made-up-9',
        DATABASE_URL: 'postgres://app:made-up-10@localhost/app',
        SSH_AUTH_SOCK: '/tmp/made-up-11',
        TOKENIZERS_PARALLELISM: 'false',
      }))
        vi.stubEnv(name, value);
    });
    const seen = await run(`env; git config -l; cat /proc/*/environ; grep -rsh . '${home}' '${repo}' || :`, {
      role: 'command',
    });
    expect(seen.match(/made-up-\d+/g)).toBeNull();
    expect(seen).toContain('TOKENIZERS_PARALLELISM=false');
    expect(await run('cat ~/.npmrc; tool')).toBe('registry=https://npm.example.invalid/');
  });

  test('what cplat.yaml grants is there', async () => {
    const grants = { read: [], write: [], env: ['DEPLOY_TOKEN'] };
    const { run, sh } = await confined(
      ({ home }) => {
        writeFiles(home, { 'data/a': 'A', 'out/old': '' });
        grants.read.push(join(home, 'data'));
        grants.write.push(join(home, 'out'));
        vi.stubEnv('DEPLOY_TOKEN', 'made-up-token');
      },
      { grants },
    );
    await run('(cat ~/data/a; echo $DEPLOY_TOKEN) > ~/out/new; ! touch ~/data/b 2>/dev/null');
    expect(sh('cat ~/out/new')).toBe('Amade-up-token');
  });

  test.runIf(process.platform === 'linux')("the operator's processes cannot be signalled", async () => {
    const bystander = spawn('sleep', ['600']);
    onTestFinished(() => void bystander.kill());
    const { attempt } = await confined();
    expect((await attempt(`kill ${bystander.pid}`)).passed).toBe(false);
  });

  test.runIf(process.platform === 'linux')(
    "a private network has its own loopback, and not the machine's",
    async () => {
      const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
      onTestFinished(() => void server.close());
      await once(server, 'listening');
      const { attempt } = await confined();
      const reach = `node -e 'net.connect(${server.address().port}, "127.0.0.1").resume()'`;
      const own = `node -e 's = net.createServer(() => process.exit()).listen(0, () => net.connect(s.address().port, "127.0.0.1"))'`;
      const passes = async (script, privateNetwork) => (await attempt(script, { privateNetwork })).passed;
      expect([await passes(reach, false), await passes(reach, true), await passes(own, true)]).toEqual([
        true,
        false,
        true,
      ]);
    },
  );
});

test('the macOS profile takes paths as parameters, and opens only the own branch', () => {
  const rules = sharedGitRules('/a "b"/.git', 'refs/heads/mine');
  const [, , profile, ...parameters] = seatbeltCommand({ rules, privateNetwork: false });
  const writable = [...profile.matchAll(/\(allow file-read-data file-write\* \(subpath \(param "(\w+)"/g)].map(
    ([, name]) => parameters.find((each) => each.startsWith(`${name}=`)).replace(/.*\.git\//, ''),
  );
  expect(profile).not.toContain('/a "b"');
  expect(writable.filter((name) => name.includes('refs/'))).toEqual([
    'refs/heads/mine',
    'refs/heads/mine.lock',
    'logs/refs/heads/mine',
  ]);
});
