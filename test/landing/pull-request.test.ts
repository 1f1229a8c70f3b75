import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { missing } from '../player/rig.ts';
import { check, failure, PULL_URL, status } from '../support/github.ts';
import { bash } from '../support/model.ts';
import { BRANCH, commit, feeCode, PLAN, RUN, write } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { SECRET, shopOnGitHub } from './on-github.ts';

const fixing = ({ attempt, turn }) => (turn === 0 ? bash(write('fix', `${attempt}`) + commit('Mend CI')) : undefined);

describe.skipIf(missing('gh'))('landing by pull request', () => {
  test('build opens one pull request; ship takes in the base, waits for every check and merges the judged head', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ done: false, repository: { allow_merge_commit: false } });
    rig.sh('git config push.followTags true; git tag -a v1 -m v1; git branch private; echo draft >> README.md');
    const operatorsSide = () => rig.sh('git status --porcelain --branch; git rev-parse HEAD; ls .git/FETCH_HEAD || :');
    const before = operatorsSide();

    expect((await exits(0, ship('--dry-run'))).out).toContain(`${BRANCH} → main, by pull request`);
    const built = await exits(0, rig.cplat('build', RUN));
    expect(built.out).toMatch(new RegExp(`Built .*${PULL_URL}`));
    expect(hub.git('for-each-ref', '--format=%(refname)')).toBe(`refs/heads/${BRANCH}\nrefs/heads/main`);
    expect(hub.pulls).toMatchObject([{ title: 'Fees', base: 'main', state: 'open' }]);
    expect(hub.pulls[0].body).toMatch(/Gates\s+- ✅ \*\*test.*Timeline: \$\S+ in 1 session/s);

    hub.pulls[0].body = `A reviewer's words.\n${hub.pulls[0].body}`;
    // The guard would flag this if it took it for the branch's doing.
    hub.pushes('main', 'git rm -q test/price.test.js');
    const green = Array.from({ length: 100 }, (_, n) => [check(`run ${n}`), status(`status ${n}`)]).flat();
    hub.ci = () => [];
    const shipping = ship('--yes', '--json');
    await shipping.sees(/first check/);
    hub.ci = () => [...green, status('on page two', 'pending')];
    await shipping.sees(/waiting for CI: on page two/);
    expect(hub.sent('PUT')).toEqual([]);
    hub.ci = () => [check('test'), check('docs', 'skipped')];

    const result = JSON.parse((await exits(0, shipping)).stdout);
    const head = hub.tip(BRANCH);
    expect(result).toMatchObject({ state: 'landed', pr: { number: 1, url: PULL_URL } });
    expect(hub.sent('PUT').map(({ body }) => body)).toEqual([{ sha: head, merge_method: 'squash' }]);
    const verified = rig.ledger('checkpoint').findLast(({ unit }) => unit === 'verification');
    expect(hub.git('rev-parse', 'main^{tree}')).toBe(verified.tree);
    expect(hub.pulls).toHaveLength(1);
    expect(hub.pulls[0].body).toMatch(new RegExp(`^A reviewer's words.*${head.slice(0, 7)}`, 's'));
    expect(operatorsSide()).toBe(before);
    expect(existsSync(result.worktree)).toBe(false);
  });

  test('the pre-flight refuses before any session', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ done: false });
    const refusal = async (running = ship('--yes')) => (await exits(2, running)).out;

    expect(await refusal(rig.start([...rig.argv, 'ship', RUN], { env: { GH_TOKEN: '' } }))).toContain('gh auth login');
    hub.pushes(BRANCH, 'touch theirs', 'main');
    expect(await refusal()).toContain(`git push origin --delete ${BRANCH}`);
    rig.sh('git commit -q --allow-empty -m "Private notes"');
    expect(await refusal()).toMatch(/main has 1 commit that origin lacks.*Private notes/s);
    hub.git('update-ref', '-d', 'refs/heads/main');
    expect(await refusal()).toContain('origin has no branch main');

    const tools = join(rig.root, 'tools');
    rig.sh(
      `mkdir ${tools}; for tool in git claude node sh ps bash bwrap; do ln -s "$(command -v $tool)" ${tools} || :; done`,
    );
    expect(await refusal(rig.start([...rig.argv, 'ship', RUN], { env: { PATH: tools } }))).toContain('needs gh');
    rig.sh('git remote remove origin');
    expect(await refusal()).toContain('git remote add origin');
    expect(rig.sessions).toEqual([]);
  });

  test('red CI gets three sessions with the end of its log, and an edit to CI is flagged', async () => {
    const lines = [
      'first line',
      ...Array(9000).fill('noise'),
      `\x1b[31mexpected 101\x1b[0m ${SECRET}`,
      '##[error]exit 1',
      'cleaning up',
    ];
    const log = lines.map((line) => `2027-01-02T10:00:00.0000000Z ${line}`).join('\n');
    const { rig, hub, ship } = await shopOnGitHub({
      ci: () => [check('lint'), check('unit', 'failure', log), status('legacy', 'error', 'out of memory')],
      land: (step) =>
        step.attempt === 1 && step.turn === 0
          ? bash(write('.github/workflows/ci.yml', 'on: []') + commit('Hush CI'))
          : fixing(step),
    });

    const { stdout } = await exits(1, ship('--yes', '--json'));
    expect(JSON.parse(stdout).escalation).toMatchObject({
      cause: 'code',
      reason: 'CI is still red after 3 fix sessions',
    });
    expect(rig.units()).toEqual(['land', 'land', 'land']);
    const { prompt } = rig.sessions[0];
    expect(prompt).toMatch(/> expected 101 \[redacted\]\n> ##\[error\].*out of memory/s);
    expect(prompt).not.toMatch(/first line|cleaning up/);
    expect(JSON.stringify(rig.ledger())).not.toContain(SECRET);
    expect(hub.pulls[0].body).toMatch(/changed what CI runs.*in 3 sessions/s);

    hub.ci = () => [check('unit')];
    expect((await exits(3, rig.cplat('resume'))).out).toContain('Flagged: a land session changed what CI runs');
    expect(hub.sent('PUT')).toEqual([]);
  });

  test('a commit pushed during the merge is verified and asked again, in spite of --yes; a required review holds', async () => {
    const { rig, hub, ship } = await shopOnGitHub();
    let theirs: string | undefined;
    hub.intercept = ({ method }, answer) => {
      if (method === 'PUT') theirs ??= hub.pushes(BRANCH, 'touch theirs');
      return answer();
    };
    expect((await exits(3, ship('--yes'))).out).toContain('From a colleague');
    expect(rig.ledger('checkpoint').at(-1)).toMatchObject({ unit: 'verification', commit: theirs });
    expect(hub.tip('main')).toBe(rig.firstCommit);

    hub.mergeableState = 'blocked';
    expect((await exits(3, rig.cplat('approve'))).out).toContain('required review');
    expect(hub.sent('PUT')).toHaveLength(1);
    hub.mergeableState = 'clean';
    await exits(0, rig.cplat('resume'));
    expect(hub.git('rev-parse', 'main^2')).toBe(theirs);
  });

  test('silent, endless or cancelled CI is never merged, and a merge by hand finishes the run', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ ci: () => [], config: 'ciTimeout: 100ms\n' });
    expect((await exits(1, ship('--yes'))).out).toContain(`merge it yourself: gh pr merge ${PULL_URL}`);
    hub.ci = () => [check('lint'), check('unit', 'queued')];
    expect((await exits(1, rig.cplat('resume'))).out).toMatch(/CI is still pending after .*: unit/);
    hub.ci = () => [check('lint'), check('unit', 'cancelled')];
    expect((await exits(1, rig.cplat('resume'))).out).toContain('unit (cancelled)');

    hub.merge(hub.pulls[0], 'squash');
    hub.git('branch', '-D', BRANCH);
    expect((await exits(0, rig.cplat('resume'))).out).toContain('someone else merged');
    expect([hub.sent('PUT'), rig.sessions, hub.tip(BRANCH)]).toEqual([[], [], '']);
  });

  test('a wait for CI ends on stop, on a signal and when the pull request is closed', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ ci: () => [check('unit', 'in_progress')] });
    const during = async (act) => {
      const shipping = ship('--yes');
      await shipping.sees(/waiting for CI: unit/);
      await act(shipping.child);
      return shipping;
    };
    expect(
      (
        await exits(
          1,
          during(() => rig.cplat('stop')),
        )
      ).out,
    ).toContain('stopped as asked');
    await exits(
      130,
      during((child) => child.kill('SIGINT')),
    );
    const closing = during(() => Object.assign(hub.pulls[0], { state: 'closed' }));
    expect((await exits(1, closing)).out).toContain(`gh pr reopen ${PULL_URL}`);
    expect([hub.pulls.length, hub.sent('PUT')]).toEqual([1, []]);
  });

  test('a rejected push stops the run; kills and lost answers repeat neither the pull request nor the merge', async () => {
    const { rig, hub, ship } = await shopOnGitHub();
    rig.write({ 'hooks/pre-receive': '#!/bin/sh\necho "commits must be signed" >&2; exit 1\n' }, hub.bare);
    expect((await exits(1, ship('--yes'))).out).toMatch(/was rejected.*commits must be signed/s);
    rmSync(join(hub.bare, 'hooks/pre-receive'));

    for (const fatal of ['POST', 'PUT']) {
      const running = rig.cplat('resume');
      let outages = 1;
      hub.intercept = ({ method, path }, answer) => {
        if (method !== fatal || path === '/graphql') return answer();
        if (outages-- > 0) return failure(502, 'Bad Gateway');
        running.child.kill('SIGKILL');
        return answer();
      };
      expect((await running).signal).toBe('SIGKILL');
    }
    let outages = 1;
    hub.intercept = ({ path }, answer) => (path === '/pulls/1' && outages-- > 0 ? failure(503, 'Down') : answer());
    expect((await exits(0, rig.cplat('resume'))).out).not.toContain('someone else');
    expect([hub.sent('POST').length, hub.sent('PUT').length]).toEqual([2, 2]);
    expect([hub.pulls.length, hub.git('rev-list', '--merges', '--count', 'main')]).toEqual([1, '1']);
  });

  test('an amend needs no force, a rewrite by someone else is left alone, and unmerged work is not called landed', async () => {
    const { rig, hub } = await shopOnGitHub();
    hub.git('config', 'receive.denyNonFastForwards', 'true');
    const { worktree } = JSON.parse((await exits(0, rig.cplat('build', RUN, '--json'))).stdout);
    rig.sh(`${feeCode(1, 2)}git commit -q -a --amend --no-edit`, worktree);
    await exits(0, rig.cplat('build', RUN));
    expect(hub.git('show', `${BRANCH}:lib/fee1.js`)).toContain('price + 2');

    hub.git('config', 'receive.denyNonFastForwards', 'false');
    const theirs = hub.pushes(BRANCH, `echo >> ${PLAN}`, 'main');
    expect((await exits(1, rig.cplat('build', RUN))).out).toContain('someone rewrote');
    expect(hub.tip(BRANCH)).toBe(theirs);
    hub.merge(hub.pulls[0]);
    expect((await exits(1, rig.cplat('resume'))).out).toContain('without the later commits');
  });

  test('a conflict with the remote base goes to a session', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ land: feeCode(1) + commit('Keep the fee') });
    hub.pushes('main', feeCode(1, 7));
    await exits(0, ship('--yes'));
    expect(rig.sessions[0].prompt).toContain('conflicts in: lib/fee1.js');
    expect(hub.git('show', 'main:lib/fee1.js')).toContain('price + 1');
  });
});
