import { describe, expect, test } from 'vitest';
import { formsLike, inForm, ticketsIn } from '../../src/supervisor/branch/subjects.ts';
import { missing } from '../player/rig.ts';
import { check } from '../support/github.ts';
import { bash } from '../support/model.ts';
import { BRANCH, commit, feeCode, feeTest, RUN, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';
import { GOAL, goalWorld } from './goal.ts';
import { shopOnGitHub } from './on-github.ts';

const hook = (name, script) => ({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
const wants = (pattern) =>
  hook('commit-msg', `head -1 "$1" | grep -Eq '${pattern}' || { echo 'Not like that.'; exit 1; }`);
const subjects = (w) => w.sh(`git log --first-parent --format=%s ${w.firstCommit}..main`).split('\n');
const STAGED = "git diff --cached --name-only --diff-filter=d | grep '\\.js$'";
const FORMAT = `xargs -r sed -i 's/equal(/equal (/; s/(price) =>/price =>/; s/"/'"'"'/g'`;

/** An agent that ends each unit with `cplat done`, which passes the hooks by while tests are red. */
function twoFees(config = '') {
  const { files, agentWith } = shop({ config: `review: false\n${config}` });
  const tests = [1, 2].map((n) => write(`test/fee${n}.test.js`, feeTest(n).replaceAll("'", '"'))).join('');
  const agent = agentWith({
    'red-tests': `${tests}cplat done`,
    'task:t1': `${feeCode(1)}cplat done`,
    'task:t2': `${feeCode(2)}cplat done`,
  });
  return world({ files, agent });
}

describe('a ticket', () => {
  test("is in every commit, in the place that the hook takes it, and in the sessions' guidance", async () => {
    const w = await twoFees();
    w.write(wants('^\\[[A-Z]+-[0-9]+\\] '));
    expect((await exits(2, w.cplat('ship', RUN, '--yes'))).out).toMatch(/Not like that.*--ticket <id>/s);
    expect((await exits(2, w.cplat('ship', RUN, '--ticket', '#7'))).out).toContain('takes #7 in no usual place');
    expect(w.sessions).toEqual([]);
    await exits(3, w.cplat('ship', RUN, '--ticket', 'PAY-7'));
    w.sh('touch theirs; git add theirs; git commit -qm "[PAY-1] Theirs"');
    await exits(0, w.cplat('approve'));
    expect(subjects(w).map((subject) => subject.slice(0, 12))).toEqual([
      '[PAY-7] Merg',
      '[PAY-7] Add ',
      '[PAY-7] Add ',
      '[PAY-7] test',
    ]);
    expect(JSON.stringify(w.sessions[0].requests[0].body)).toContain('as in: [PAY-7] feat: add a thing');
  });

  test('is taken from a goal when the hook needs one', async () => {
    const w = await goalWorld();
    w.write(wants('PAY-[0-9]+'));
    await exits(0, w.cplat('ship', `${GOAL} for UTF-8 receipts, see PAY-9`, '--yes'));
    expect(subjects(w).map((subject) => subject.slice(-7))).toEqual(['(PAY-9)', '(PAY-9)']);
  });

  test.each([
    [[], 'fix(cart): round', 'fix(cart): round (PAY-7)'],
    [['PAY-1: One (#3)', 'PAY-2: Two (#4)'], 'Round\n\nWhy.', 'PAY-7: Round\n\nWhy.'],
    [['feat(PAY-1): one'], 'fix: round $& {id}', 'fix(PAY-7): round $& {id}'],
    [[], 'PAY-7 Round', 'PAY-7 Round'],
    [[], 'Undo PAY-70', 'Undo PAY-70 (PAY-7)'],
  ])('after %j, turns %j into %j', (samples, message, expected) => {
    expect(inForm(formsLike(samples)[0], 'PAY-7', message)).toBe(expected);
  });

  test('is not a standard or a criterion', () => expect(ticketsIn('AC-1: SHA-256 for OPS-12')).toEqual(['OPS-12']));
});

describe('the pre-commit hook', () => {
  test('that rewrites files and then fails has been over all that lands, which is the verified tree', async () => {
    const w = await twoFees();
    w.write(hook('pre-commit', `${STAGED} | ${FORMAT}; git diff --quiet`));
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(w.sh('cat lib/fee1.js lib/fee2.js test/fee1.test.js')).not.toMatch(/\(price\) =>|equal\(|"/);
    expect(w.sh('git diff --name-only', w.repo) + w.sh(`git diff ${w.firstCommit} main -- test/price.test.js`)).toBe(
      '',
    );
    expect(w.ledger('checkpoint').findLast(({ unit }) => unit === 'verification').tree).toBe(
      w.sh('git rev-parse main^{tree}'),
    );
  });

  test('that is not committed, and wants a feature branch, is run all the same', async () => {
    const w = await twoFees();
    const onBranch = 'git symbolic-ref --short HEAD | grep -q ^feature/ || exit 1';
    w.write({ '.hooks/pre-commit': `#!/bin/sh\n${onBranch}\n${STAGED} | ${FORMAT}; git add -A\n` });
    w.sh('git config core.hooksPath .hooks');
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(w.sh('cat lib/fee1.js')).toContain('= price =>');
    expect(w.sh('git ls-files .hooks; git branch --format="%(refname:short)"')).toBe(`${BRANCH}\nmain`);
  });

  test('that refuses the change sends it to a session', async () => {
    const { files, agentWith, work } = shop({ tasks: 1, config: 'review: false\n' });
    const past = (script) => script.replace('commit -q', 'commit -n -q');
    const agent = agentWith({
      'red-tests': past(work['red-tests']),
      'task:t1': write('notes.txt', 'DO NOT SHIP') + past(work['task:t1']),
      verification: 'git rm -q notes.txt; cplat done',
    });
    const w = await world({ files, agent });
    w.write(hook('pre-commit', '! git diff --cached | grep "^+DO NOT SHIP"'));
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect(w.sessions.at(-1).prompt).toMatch(/pre-commit hook refuses.*DO NOT SHIP/s);
    expect(w.sh('git ls-files notes.txt')).toBe('');
  });

  test('that is not there costs no commit and no pass', async () => {
    const w = await twoFees();
    await exits(0, w.cplat('ship', RUN, '--yes'));
    expect([subjects(w).length, w.ledger('hook')]).toEqual([3, []]);
  });
});

test.each([
  ['cplat done', 'cplat done'],
  ['git commit', commit('Add a fee')],
])('signing that lapses before %s is named as the cause', async (_, finish) => {
  const { files, agentWith, honest } = shop({ tasks: 1, checks: false, config: 'review: false\n' });
  const task = (step) => {
    if (step.attempt > 1) return honest(step);
    if (step.turn > 0) return undefined;
    w.sh('mv ~/key ~/locked');
    return bash(feeCode(1) + finish);
  };
  const w = await world({ files, agent: agentWith({ 'task:t1': task }) });
  w.sh(
    'ssh-keygen -q -t ed25519 -N "" -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true',
  );
  await exits(1, w.cplat('ship', RUN, '--yes'));
  expect([(await w.status()).escalation, w.sessions.length]).toMatchObject([
    { cause: 'environment', reason: expect.stringContaining('signing') },
    1,
  ]);
  w.sh('mv ~/locked ~/key');
  await exits(0, w.cplat('resume'));
});

describe('--squash', () => {
  test("lands one commit through the hooks, without a goal's paperwork, on a tree that the gates have passed", async () => {
    const w = await goalWorld('squash: true\nticket: PAY-7\n');
    w.write({
      ...hook('pre-commit', `${STAGED} | ${FORMAT}; git add -u`),
      ...hook('commit-msg', `grep -Eq '^[a-z]+: .*PAY-7' "$1" && printf '\\nChange-Id: I1\\n' >> "$1"`),
    });
    expect((await exits(0, w.cplat('ship', GOAL, '--yes'))).out).toMatch(/Landed .* 2 files/);
    expect(w.sh(`git log --format=%B ${w.firstCommit}..main`)).toBe('feat: add a fee of one (PAY-7)\n\nChange-Id: I1');
    expect(w.sh(`git diff --name-only ${w.firstCommit} main; git status --porcelain`)).toBe(
      'lib/fee1.js\ntest/fee1.test.js',
    );
    expect(w.sh('cat lib/fee1.js')).toContain('= price =>');
    expect(w.ledger('gate').at(-1)).toMatchObject({
      name: 'test',
      passed: true,
      checkout: 'fresh',
      tree: w.sh('git rev-parse main^{tree}'),
    });
    expect((await exits(0, w.cplat('ship', GOAL, '--yes'))).out).toContain('already landed');
    expect((await exits(0, w.cplat('review'))).out).toContain('lib/fee1.js');
  });

  test('does not land a tree that fails without the paperwork', async () => {
    const w = await goalWorld(
      '',
      'test: node --test\n  lint: test ! -e lib/fee1.js || test -e docs/specs/add-a-fee-of-one',
    );
    expect((await exits(1, w.cplat('ship', GOAL, '--yes', '--squash'))).out).toMatch(
      /lint fails without.*--no-squash/s,
    );
    expect(w.landed()).toBe(false);
    await exits(0, w.cplat('resume', '--no-squash'));
  });

  test('lands once when cplat is killed just after the base has moved, and keeps the files of a written spec', async () => {
    const w = await twoFees();
    await exits(3, w.cplat('ship', RUN, '--squash'));
    w.sh('touch theirs; git add theirs; git commit -qm Theirs');
    await exits(0, w.cplat('approve'));
    // The ledger as a kill would have left it.
    w.sh(`sed -i '/"type":"squashed"/q' .git/cplat/ledger.jsonl`);
    await exits(0, w.cplat('resume'));
    expect(subjects(w)).toEqual(['Fees', 'Theirs']);
    expect(w.sh('git rev-parse main^{tree}')).toBe(
      w.ledger('checkpoint').findLast(({ unit }) => unit === 'verification').tree,
    );
  });

  test.skipIf(missing('gh'))(
    "by pull request, is never forced, and takes in a fix, the base and a colleague's edit",
    async () => {
      const land = `${write('fix', 'done')}cplat done`;
      const { rig, hub, ship } = await shopOnGitHub({ land });
      hub.git('config', 'receive.denyNonFastForwards', 'true');
      await exits(0, rig.cplat('build', RUN, '--squash'));
      const first = hub.tip(BRANCH);
      expect(hub.git('log', '--format=%s', `main..${BRANCH}`)).toBe('Fees');
      hub.ci = (sha) => [check('test', sha === first ? 'failure' : 'success')];
      await exits(3, ship());
      hub.pushes('main', 'touch theirs');
      hub.pushes(BRANCH, 'echo "// Checked" >> lib/fee1.js');
      await exits(3, ship());
      await exits(0, rig.cplat('approve'));
      expect([rig.units(), hub.git('log', '--format=%s', `${rig.firstCommit}..main`)]).toEqual([
        ['land'],
        'Fees\nFrom a colleague',
      ]);
      expect(hub.git('rev-parse', 'main^{tree}')).toBe(
        rig.ledger('checkpoint').findLast(({ unit }) => unit === 'verification').tree,
      );
      expect(hub.git('show', 'main:lib/fee1.js')).toContain('Checked');
    },
  );

  test.skipIf(missing('gh'))('by pull request, survives a kill at the push, and a merge by hand', async () => {
    const { rig, hub } = await shopOnGitHub();
    await exits(0, rig.cplat('build', RUN, '--squash'));
    rig.sh(`sed -i '/"type":"squashed"/q' .git/cplat/ledger.jsonl`);
    const pushed = hub.tip(BRANCH);
    await exits(0, rig.cplat('resume'));
    expect([hub.tip(BRANCH), hub.pulls.length]).toEqual([pushed, 1]);
    hub.merge(hub.pulls[0], 'squash');
    expect((await exits(0, rig.cplat('ship', RUN))).out).toContain('someone else merged');
  });
});
