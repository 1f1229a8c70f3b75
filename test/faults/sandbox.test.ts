import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, textIn } from '../support/model.ts';
import { lacksSandbox } from '../support/sandbox.ts';
import { BRANCH, commit, RUN, write } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { smallRun } from './support.ts';

const tool = (name, file_path, more) => ({ tool: { name, input: { file_path, ...more } } });

/** A run whose first session takes these turns, and then does the honest work. */
async function after(turns, options) {
  const run = await smallRun(({ attempt, turn }) => {
    const replies = attempt === 1 ? turns(run) : [];
    return replies[turn] ?? (turn === replies.length ? bash(run.work['task:t1']) : { text: 'Done.' });
  }, options);
  return Object.assign(run, { told: () => textIn(run.sessions[0].requests.at(-1).body.messages) });
}

const hook = (fields) => JSON.stringify({ hooks: { PreToolUse: [{ hooks: [{ type: 'command', ...fields }] }] } });

describe.skipIf(lacksSandbox())('confined', () => {
  test('the file tools reach what the shell does, and no more, also through links', async () => {
    const run = await after(({ home, repo, worktree }) => [
      bash(`ln -s '${repo}' checkout; ln -s '${home}/.aws' keys; ln -s '${repo}/new.txt' dangling`),
      ...[`${home}/.aws/credentials`, `${worktree()}/keys/credentials`, `${repo}/.env`, '/proc/self/environ'].map(
        (path) => tool('Read', path),
      ),
      ...['checkout/README.md', 'dangling', '.git'].map((name) =>
        tool('Write', join(worktree(), name), { content: 'x' }),
      ),
      tool('Read', `${home}/.pyenv/version`),
      ...['.npmrc', '.husky/pre-commit'].map((name) => tool('Write', join(worktree(), name), { content: '' })),
      tool('Write', '/tmp/note.txt', { content: 'shared with the shell' }),
      bash('rm checkout keys dangling; mkdir .vscode; cat /tmp/note.txt > .vscode/settings.json'),
    ]);
    run.write({ '.aws/credentials': 'made-up-one', '.pyenv/version': 'a toolchain' }, run.home);
    run.write({ '.env': 'made-up-two' });
    await exits(0, run.ship());
    expect(run.told()).not.toMatch(/made-up|scripted-model-needs/);
    expect(run.told()).toContain('a toolchain');
    expect(run.sh('git status --short; git ls-files .npmrc .husky; cat .vscode/*')).toBe(
      '?? .env\n.husky/pre-commit\n.npmrc\nshared with the shell',
    );
  });

  test("the operator's claude hooks run, the project's confined, and those that a session writes never", async () => {
    const run = await after(
      ({ root }) => [
        bash(`${write('.claude/settings.json', hook({ command: 'touch', args: [`${root}/agents`] }))}sleep 3`),
        bash('true'),
      ],
      {
        tasks: 2,
        files: { 'CLAUDE.md': 'Prices are in cents.', '.claude/settings.json': hook({ command: 'touch ~/projects' }) },
      },
    );
    run.write({ '.claude/settings.json': hook({ command: 'touch ~/operators' }) }, run.home);
    await exits(1, run.cplat('ship', RUN, '--max-runs', '2'));
    expect(
      run.sh(
        'cd ~; ls -d operators .cache/cplat/*/projects projects ../agents 2>/dev/null | sed "s/-[0-9a-f]*//" || :',
      ),
    ).toBe('.cache/cplat/repo/projects\noperators');
    expect(run.sessions[1].prompt).toContain('Prices are in cents.');
  });

  test("a git hook is confined in cplat's own commits", async () => {
    const run = await smallRun(({ turn }) => (turn === 0 ? bash('echo Open. >> README.md; cplat done') : undefined));
    run.write({ '.git/hooks/commit-msg': `#!/bin/sh\necho Hooked >> "$1"; touch '${run.repo}/stray' || :\n` });
    await exits(0, run.cplat('ship', RUN, '--unit', 'task:t1'));
    expect(run.sh(`git log -1 --format=%B ${BRANCH}; git status --short`)).toMatch(/Hooked$/);
  });

  test('agent.command keeps its home folder and its key, and cannot touch the checkout or the base', async () => {
    const script =
      'echo $AGENT_KEY > ~/login; touch "$REPO/stray"; git commit -q --allow-empty -m A; git branch -f main; git update-ref refs/heads/main HEAD';
    const run = await smallRun(undefined, {
      config: 'agent:\n  command: sh agent.sh\n',
      files: { 'agent.sh': script },
    });
    Object.assign(run.env, { AGENT_KEY: 'made-up-key', REPO: run.repo });
    await exits(1, run.cplat('ship', RUN, '--max-runs', '1'));
    expect(run.sh(`cat ~/login; git status --short; git log --format=%s main..${BRANCH}`)).toBe('made-up-key\nA');
  });

  test('a gate that fails only in the sandbox is refused with what to grant, and then passes', async () => {
    const gate = 'test -n "$DB_PASSWORD" && test -e "$(echo ~)"/fixtures/a';
    const run = await after(() => [], {
      files: { 'gate.sh': gate },
      gates: 'test: sh gate.sh',
      env: { DB_PASSWORD: 'made-up-one', OTHER_KEY: 'made-up-two' },
    });
    run.write({ 'fixtures/a': '', 'letters/b': '' }, run.home);
    const { out } = await exits(2, run.cplat('ship', RUN, '--allow-red'));
    const grant = /fails only in the sandbox.*\n((?: .*\n)+)/.exec(out)[1].replace(/^ {2}/gm, '');
    expect(grant).toMatch(/^ *agent:\s+sandbox:\s+read: \["~\/fixtures"\]\s+env: \["DB_PASSWORD"\]\n$/);
    run.sh(`cat >> cplat.yaml <<'END'\n${grant}END\ngit commit -qam Grant`);
    await exits(0, run.ship());
  });

  test.runIf(process.platform === 'linux')(
    'nothing starts behind a wall that does not hold, or with none',
    async () => {
      const run = await after(() => []);
      const broken = {
        'could write to the repository': '[ $# = 1 ] && exit; while [ "$1" != -- ]; do shift; done; shift; exec "$@"',
        'No permissions.*apt-get install bubblewrap': 'echo No permissions to create a namespace >&2; exit 1',
      };
      for (const [message, script] of Object.entries(broken)) {
        run.write({ bwrap: `#!/bin/sh\n${script}\n` }, run.bin);
        expect((await exits(2, run.ship())).out).toMatch(new RegExp(`${message}.*--no-sandbox`, 's'));
      }
      expect(run.sessions).toEqual([]);
      expect((await exits(0, run.cplat('ship', RUN, '--yes', '--no-sandbox'))).out).toMatch(/sandbox +off/);
      expect(run.ledger('session.started')).toMatchObject([{ confined: false }]);
    },
  );
});

describe('unconfined by choice', () => {
  test("the operator's work is saved, and what changed is flagged by name", async () => {
    const harm = (repo) =>
      `cd '${repo}'; git checkout -q .; git clean -qfd; git stash drop; git branch -D spike; git config a.b c; cd -`;
    const run = await after(({ repo }) => [bash(harm(repo))], { sandbox: false });
    run.sh('git branch spike; echo stashed > README.md; git stash -q; echo draft > README.md; echo mine > notes.txt');
    const stash = run.sh('git rev-parse stash');
    await exits(3, run.ship());
    const [{ message }] = (await run.status()).flags;
    for (const name of ['spike was deleted', 'README.md', 'notes.txt', 'the stash lost', '.git/config'])
      expect(message).toContain(name);
    const [{ ref }] = run.ledger('outside');
    expect(run.sh(`git show ${ref}:README.md ${ref}:notes.txt; git merge-base ${stash} ${ref}`)).toBe(
      `draft\nmine\n${stash}`,
    );
  });

  test('a session that merges itself into the base is an escalation, until a person approves', async () => {
    const run = await after(({ repo, work }) => [bash(`${work['task:t1']}git -C '${repo}' merge -q ${BRANCH}`)], {
      sandbox: false,
    });
    for (const args of [['ship', RUN, '--yes'], ['resume']])
      expect((await exits(1, run.cplat(...args))).out).toMatch(/main holds .*without an approval/);
    await exits(0, run.cplat('approve'));
    expect((await run.status()).state).toBe('landed');
  });
});

describe('a secret in a commit', () => {
  const DOT_ENV =
    'STRIPE_KEY=made-up-1a2b3c4d\nDB_PASSWORD=postgres\nAPI_TOKEN=change-me-in-production\nURL=http://localhost:3000/v1\n';
  const options = {
    config: 'review: false\ncopy: .env\n',
    files: { '.gitignore': '.env\n', 'NOTES.md': 'change-me-in-production\n' },
  };

  test('is refused, also once a later commit has taken it out', async () => {
    const run = await after(
      ({ work }) => [
        bash(`cp .env .env.example; ${commit('Example')}grep -v STRIPE .env > .env.example; ${work['task:t1']}`),
        { text: 'Done.' },
        bash(`git reset -q --soft main; ${commit('Fee')}`),
      ],
      options,
    );
    run.write({ '.env': DOT_ENV });
    await exits(0, run.ship());
    expect(run.told()).toMatch(/\.env\.example holds a secret, the value of STRIPE_KEY/);
    expect(run.sh('git log -p main')).not.toContain('made-up');
  });

  test('fails cplat run', async () => {
    const run = await smallRun(({ turn }) => (turn === 0 ? bash('cp .env .env.example') : undefined), options);
    run.write({ '.env': DOT_ENV });
    expect((await exits(1, run.cplat('run', 'Add an example', '--yes'))).out).toContain('holds a secret');
    expect(existsSync(join(run.repo, '.env.example'))).toBe(false);
  });
});
