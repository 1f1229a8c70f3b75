import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BRANCH, commit, feeCode, PLAN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const small = (options) => shop({ tasks: 1, checks: false, ...options });

/** A run that has been verified and waits for approval. */
async function waiting({ project = small(), agent = project.honest, ...options } = {}) {
  const w = await world({ files: project.files, agent, ...options });
  await exits(3, w.cplat('ship', '012'));
  return w;
}

describe('wherever the command is typed', () => {
  test('trunk, in a subfolder of a path with spaces and accents, with a submodule', async () => {
    const { files, honest } = small({ gates: 'test: test -f vendor/rates/vat' });
    const w = await world({ files, agent: honest, base: 'trunk', folder: 'mon café' });
    w.sh('git init -q rates; cd rates; echo 20 > vat; git add -A; git commit -qm VAT', w.root);
    w.sh(
      'git -c protocol.file.allow=always submodule -q add ../rates vendor/rates; git commit -qm Rates; rm -rf ../rates',
    );
    await exits(0, w.start([...w.argv, 'ship', '../docs/specs/012-fees', '--yes'], { cwd: join(w.repo, 'lib') }));
    expect(w.sh('ls lib/fee1.js; git status --porcelain; git submodule status | cut -c1')).toBe('lib/fee1.js');
  });

  test('a linked worktree lands on its own branch, and a base that is not checked out moves alone', async () => {
    const { files, honest } = small();
    const w = await world({ files, agent: honest });
    w.sh('git worktree add -q -b release ../linked');
    const linked = join(w.root, 'linked');
    await exits(3, w.start([...w.argv, 'ship', '012'], { cwd: linked }));
    w.sh('git switch -qc elsewhere', linked);
    await exits(0, w.cplat('approve'));
    expect(w.sh('git rev-parse release')).toBe(w.sh(`git rev-parse ${BRANCH}`));
    expect(w.landed()).toBe(false);
    expect(w.sh('ls lib; git status --porcelain', linked)).toBe('price.js');
  });
});

describe('a base that has moved', () => {
  test('is merged and verified again, and the approval stands, with no need of an agent', async () => {
    const w = await waiting();
    w.sh(write('NEWS.md', 'Open on Sundays.') + commit('News'));
    await exits(0, w.start([...w.argv, 'approve'], { env: { CI: 'true', ANTHROPIC_API_KEY: undefined } }));
    const tree = w.sh('git rev-parse main^{tree}');
    expect(w.ledger('gate').at(-1)).toMatchObject({ tree, checkout: 'fresh', passed: true });
    expect(w.sh('ls NEWS.md lib/fee1.js')).toBe('NEWS.md\nlib/fee1.js');
    expect(w.units()).toEqual(['task:t1']);
  });

  test('that breaks the branch without a conflict is mended first, and asked again', async () => {
    const project = small();
    const w = await waiting({ project, agent: project.agentWith({ verification: feeCode(1, 2) + commit('Mend') }) });
    const wantsTwo =
      "if (require('fs').existsSync('lib/fee1.js')) require('assert').equal(require('../lib/fee1.js').fee(0), 2);";
    w.sh(write('test/two.test.js', wantsTwo) + commit('Want two'));
    const onCi = await exits(2, w.start([...w.argv, 'approve'], { env: { CI: 'true' } }));
    expect(onCi.out).toContain('must not run on CI');
    await exits(3, w.cplat('approve'));
    expect(w.units()).toEqual(['task:t1', 'verification']);
    expect(w.sh('ls lib')).toBe('price.js');
  });

  test('with a conflict goes to a land session, and then to the operator', async () => {
    const project = small();
    const attempts = [undefined, undefined, commit('Markers and all'), feeCode(1) + commit('Resolve')];
    const land = ({ attempt, turn }) =>
      turn === 0 && attempts[attempt - 1]
        ? { tool: { name: 'Bash', input: { command: attempts[attempt - 1] } } }
        : undefined;
    const w = await waiting({ project, agent: project.agentWith({ land }) });
    w.sh(feeCode(1, 77) + commit('A rival fee'));
    const moved = w.sh('git rev-parse main');

    expect((await exits(1, w.cplat('approve'))).out).toMatch(/no progress: unit land[\s\S]*conflicts in: lib\/fee1.js/);
    expect(w.sh('git rev-parse main; git status --porcelain')).toBe(moved);
    await exits(3, w.cplat('resume'));
    expect(w.sessions.at(-1).prompt).toContain('Conflict markers are committed in: lib/fee1.js');
    await exits(0, w.cplat('approve'));
    expect(w.sh('cat lib/fee1.js')).toBe('exports.fee = (price) => price + 1;');
  });
});

describe("the operator's uncommitted edits", () => {
  test('are never touched: the run waits for those in the way, and lands around the rest', async () => {
    const w = await waiting();
    w.sh(
      'git config merge.autoStash true; echo staged >> README.md; git add README.md; echo more >> README.md; echo mine > lib/fee1.js',
    );
    const edits = () => w.sh('git diff; git diff --cached; git stash list');
    const before = edits();

    expect((await exits(3, w.cplat('approve'))).out).toMatch(/in the way: lib\/fee1.js/);
    expect(w.sh('cat lib/fee1.js')).toBe('mine');
    w.sh('mv lib/fee1.js lib/mine.js');
    await exits(0, w.cplat('resume'));
    expect(w.landed()).toBe(true);
    expect(edits()).toBe(before);
  });

  test('include a spec, which is copied in and is not in the way until it is edited', async () => {
    const { files, honest, plan } = small();
    const { [PLAN]: _, [`${SPEC_DIR}/spec.md`]: spec, ...committed } = files;
    const w = await world({ files: committed, agent: honest });
    w.write({ [PLAN]: plan, [`${SPEC_DIR}/spec.md`]: spec });
    await exits(3, w.cplat('ship', '012'));
    expect(w.sh('git status --porcelain')).toBe('?? docs/');

    w.write({ [`${SPEC_DIR}/spec.md`]: `${spec}A second thought.\n` });
    expect((await exits(3, w.cplat('approve'))).out).toMatch(/in the way: .*spec\.md/);
    w.write({ [`${SPEC_DIR}/spec.md`]: spec });
    await exits(0, w.cplat('approve'));
    expect(w.sh(`git status --porcelain; grep done: ${PLAN}`)).toBe('done: true');
  });
});

describe("the repository's hooks and signing", () => {
  test("are honoured by cplat's own commits, and a refusal leaves the checkout as it was", async () => {
    const { files, honest, plan } = small();
    const { [PLAN]: _, ...committed } = files;
    const w = await world({ files: committed, agent: honest });
    const signer =
      '#!/bin/sh\ncat >/dev/null\nprintf "\\n[GNUPG:] SIG_CREATED \\n" >&2\nprintf -- "-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n"\n';
    w.write({ signer }, w.root);
    w.write({ [PLAN]: plan, '.git/hooks/pre-commit': '#!/bin/sh\necho not today > /dev/stderr; exit 1\n' });
    w.sh(`git config commit.gpgSign true; git config gpg.program "${w.root}/signer"`);
    expect((await exits(2, w.cplat('ship', '012'))).out).toContain('not today');
    expect(w.sessions).toEqual([]);

    w.write({ '.git/hooks/pre-commit': '#!/bin/sh\nsleep 0.2\n' });
    await exits(3, w.cplat('ship', '012'));
    w.sh('echo news > NEWS.md; git add NEWS.md; git commit -qm News');
    const before = w.sh('git rev-parse main; git status --porcelain -uall; ls lib');
    w.write({
      '.git/hooks/reference-transaction': '#!/bin/sh\n[ "$1" != prepared ] || ! grep -q " refs/heads/main$"\n',
    });
    await exits(3, w.cplat('approve'));
    expect(w.sh('git rev-parse main; git status --porcelain -uall; ls lib')).toBe(before);

    w.sh('rm .git/hooks/reference-transaction');
    await exits(0, w.cplat('resume'));
    expect(w.sh(`for c in $(git rev-list ${w.firstCommit}..main); do git cat-file -p $c | grep -c ^gpgsig; done`)).toBe(
      '1\n1\n1\n1',
    );
  });
});

describe('an approval names a commit', () => {
  test('so a later one is verified and asked again', async () => {
    const w = await waiting();
    const { worktree } = await w.status();
    w.sh(write('lib/late.js', '// late') + commit('Late'), worktree);
    w.sh('echo idea > scratch.txt', worktree);
    expect((await exits(3, w.cplat('approve'))).out).toMatch(/scratch\.txt +not committed[\s\S]*Late/);
    expect(w.ledger('gate').at(-1)).toMatchObject({ tree: w.sh(`git rev-parse ${BRANCH}^{tree}`), checkout: 'fresh' });

    const { out } = await exits(0, w.cplat('approve'));
    expect(w.sh(`git show ${/refs\/cplat\/\S+/.exec(out)[0]}:scratch.txt`)).toBe('idea');
  });

  test('a denial keeps the branch, and rework is reviewed and asked again', async () => {
    const project = small({ config: '' });
    const agent = project.agentWith({
      'task:rework-1': write('FEES.md', 'One fee.') + tick('rework-1') + commit('Document'),
    });
    const w = await waiting({ project, agent });
    await exits(0, w.cplat('deny'));
    expect((await w.status()).state).toBe('denied');
    await exits(2, w.cplat('resume'));
    await exits(2, w.cplat('approve'));

    await exits(3, w.cplat('deny', '--reason', 'Document it: "all" of #1'));
    expect(w.units()).toEqual(['task:t1', 'verification', 'task:rework-1', 'verification']);
    expect(w.sessions[2].prompt).toContain('Document it: "all" of #1');
    expect(w.landed()).toBe(false);
    await exits(0, w.cplat('approve'));
    expect(w.sh('cat FEES.md')).toBe('One fee.');
  });
});
