import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findProgram } from '../../../src/host/process/programs.ts';
import { runCommand } from '../../../src/host/process/run.ts';
import { writeFiles } from '../../support/machine.ts';
import { lacksSandbox } from '../../support/sandbox.ts';
import { BRANCH, confined } from './support.ts';

const COMMIT = 'git add -A; git commit -qm Work';

function needs(skip, program, install) {
  if (!findProgram(program) && process.env.CI) throw new Error(`${program} is missing: apt-get install ${install}`);
  skip(!findProgram(program), `apt-get install ${install}`);
}

async function listening(server, address) {
  await once(server.listen(address), 'listening');
  onTestFinished(() => void server.close());
  return server.address();
}

describe.skipIf(lacksSandbox())('ordinary work, confined', () => {
  test('toolchains under the home folder run: by shim, by link and with their libraries', async () => {
    const { run } = await confined(({ home, sh }) => {
      writeFiles(home, {
        '.pyenv/shims/snake': '#!/bin/sh\nexec "$HOME/.pyenv/versions/$(cat ~/.pyenv/version)/bin/snake"\n',
        '.pyenv/version': '3',
        '.pyenv/versions/3/bin/snake': '#!/bin/sh\necho shim\n',
        'opt/jdk/bin/javelin': '#!/bin/sh\ncat "$(dirname "$0")/../lib/words"\n',
        'opt/jdk/lib/words': 'library\n',
        'apps/tool-1.0': '#!/bin/sh\necho link\n',
      });
      sh('mkdir -p ~/.local/bin; ln -s ../../apps/tool-1.0 ~/.local/bin/tool');
      vi.stubEnv('PATH', `${home}/.pyenv/shims:${home}/opt/jdk/bin:${home}/.local/bin:${process.env.PATH}`);
    });
    expect(await run('snake; javelin; tool')).toBe('shim\nlibrary\nlink');
  });

  test('the home folder keeps caches from one command to the next, and /tmp does not', async () => {
    const { run } = await confined();
    await run('mkdir -p ~/.cache; echo warm > ~/.cache/a; touch "$TMPDIR/a"');
    expect(await run('cat ~/.cache/a; test ! -e "$TMPDIR/a"')).toBe('warm');
  });

  test("the operator's Maven packages are there to use, and cannot be changed", async () => {
    const jar = '.m2/repository/com/acme/own/1.0/own-1.0.jar';
    const { run, sh } = await confined(({ home }) => writeFiles(home, { [jar]: 'classes' }), {
      files: { 'pom.xml': '' },
    });
    expect(await run(`cat ~/${jar}; (echo x > ~/${jar}) 2>/dev/null || rm -r ~/.m2`)).toBe('classes');
    expect(sh(`cat ~/${jar}`)).toBe('classes');
  });

  test("setup installs from a private registry with the operator's token, which no other command gets", async () => {
    const { run, sh } = await confined(async ({ home, root, sh }) => {
      writeFiles(root, { 'package/package.json': '{"name":"own","version":"1.0.0"}' });
      const tarball = Buffer.from(sh('tar cz package | base64', root), 'base64');
      const registry = createServer(({ url, headers }, response) => {
        const dist = { tarball: `http://127.0.0.1:${port}/own.tgz` };
        const versions = { '1.0.0': { name: 'own', version: '1.0.0', dist } };
        if (headers.authorization !== 'Bearer made-up-token') return response.writeHead(401).end();
        return response.end(url.endsWith('.tgz') ? tarball : JSON.stringify({ name: 'own', versions }));
      });
      const { port } = await listening(registry, { host: '127.0.0.1', port: 0 });
      writeFiles(home, {
        '.npmrc': `registry=http://127.0.0.1:${port}/\n//127.0.0.1:${port}/:_authToken=\${OUR_TOKEN}\n`,
      });
      vi.stubEnv('OUR_TOKEN', 'made-up-token');
      vi.stubEnv('npm_config_offline', 'false');
    });
    await run('npm install --no-audit --prefix . own@1.0.0', { role: 'setup' });
    expect(await run('ls node_modules; echo "$OUR_TOKEN"; grep -c _auth ~/.npmrc || :')).toBe('own\n\n0');
    expect(sh('ls -A ~')).not.toContain('.npm\n');
  });

  test("a test reaches the operator's server on a Unix socket, and listens on one of its own", async () => {
    const { run } = await confined(async ({ root }) => {
      await listening(
        createServer((_, response) => response.end('pong')),
        { path: join(root, 'redis.sock') },
      );
      vi.stubEnv('REDIS_URL', `unix://${root}/redis.sock`);
    });
    const script = `net.createServer().listen(os.tmpdir() + "/own.sock").unref();
      http.get({ socketPath: process.env.REDIS_URL.slice(7), agent: false }, (reply) => reply.pipe(process.stdout))`;
    expect(await run(`node -e '${script}'`)).toBe('pong');
  });

  test.runIf(process.platform === 'linux')(
    "a session's command can stop the server that an earlier one started",
    async () => {
      const { sandbox, worktree } = await confined();
      await using confinement = await sandbox.enter(worktree, { role: 'session' });
      const run = (script) => runCommand(script, { cwd: worktree.path, confinement, childless: true });
      await run('sleep 600 >/dev/null 2>&1 & echo $! > /tmp/pid');
      const stop = 'kill $(cat /tmp/pid) && while kill -0 $(cat /tmp/pid) 2>/dev/null; do sleep 0.01; done';
      expect(await run(stop)).toMatchObject({ passed: true });
    },
  );

  test("an install script may set up git hooks, and the operator's own hooks run", async () => {
    const { run, worktree, sh } = await confined(({ repo }) =>
      writeFiles(repo, { '.git/hooks/pre-commit': '#!/bin/sh\necho formatted > README.md; git add README.md\n' }),
    );
    await run('git config core.hooksPath .husky/_; touch "$(git rev-parse --git-common-dir)/hooks/pre-push"', {
      role: 'setup',
    });
    await worktree.git(['commit', '--allow-empty', '-m', 'Work']);
    expect(sh(`git show ${BRANCH}:README.md; git config core.hooksPath || :`)).toBe('formatted');
  });

  const KEYS = {
    ssh: `ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "* $(cat ~/key.pub)" > ~/signers
      git config --global gpg.format ssh; git config --global user.signingKey '~/key'; git config gpg.ssh.allowedSignersFile ~/signers`,
    gpg: "gpg -q --batch --passphrase '' --quick-gen-key 'Operator <operator@example.invalid>' ed25519",
  };
  test.for(['ssh', 'gpg'])('commits are signed with an %s key that is out of sight', async (kind, { skip }) => {
    needs(skip, ...(kind === 'ssh' ? ['ssh-keygen', 'openssh-client'] : ['gpg', 'gnupg']));
    const { run, sh } = await confined(({ sh }) => sh(`${KEYS[kind]}; git config --global commit.gpgSign true`));
    if (kind === 'gpg') onTestFinished(() => void sh('gpgconf --kill all'));
    await run(`test ! -e ~/key; test ! -e ~/.gnupg; touch a; ${COMMIT}`);
    expect(sh(`git log -1 --format=%G? ${BRANCH}`)).toBe('G');
  });

  test('large files go through git-lfs, both ways', async ({ skip }) => {
    needs(skip, 'git-lfs', 'git-lfs');
    const { run, sh } = await confined(({ sh }) =>
      sh(`git lfs install; git lfs track '*.bin'; echo old > a.bin; ${COMMIT}`),
    );
    expect(await run(`rm a.bin; git checkout -q a.bin; cat a.bin; echo new > b.bin; ${COMMIT}`)).toBe('old');
    expect(sh(`git merge -q ${BRANCH}; cat b.bin; git show HEAD:b.bin | head -c 7`)).toBe('new\nversion');
  });

  test('a submodule can be updated, and committed in', async () => {
    const { run, sh } = await confined(({ sh }) =>
      sh(`git clone -q . ../part; git -c protocol.file.allow=always submodule -q add ../part part; ${COMMIT}`),
    );
    await run(`git submodule update --init; (cd part; touch a; ${COMMIT}); ${COMMIT}`);
    expect(sh(`git diff --name-only main ${BRANCH}`)).toBe('part');
  });

  test("the operator's main checkout can be the one that is confined", async () => {
    const { manager, repo, sh } = await confined(({ sh }) =>
      sh('git switch -qc adopted; echo mine > README.md; git stash -q'),
    );
    const step = await manager
      .open(repo)
      .runStep('test', `touch a; ${COMMIT}; git branch -f main HEAD; git stash clear`, { role: 'git' });
    expect(sh('git log --format=%s main..adopted; git status --short; git stash list --format=%gd'), step.output).toBe(
      'Work\nstash@{0}',
    );
  });
});
