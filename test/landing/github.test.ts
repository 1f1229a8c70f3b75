import { join } from 'node:path';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { missing } from '../player/rig.ts';
import { check, failure, status, workflow } from '../support/github.ts';
import { PROJECT } from '../support/machine.ts';
import { BRANCH, RUN } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { shopOnGitHub } from './on-github.ts';

const CI_FILE = { '.github/workflows/ci.yml': 'on:\n  pull_request:\n    branches: [main]\n' };
const passed = workflow('ci', 'success', [check('test')]);

describe.skipIf(missing('gh'))('CI on a pull request', () => {
  test("a bot's status is not enough: the workflow must begin, and end", async () => {
    const { hub, ship } = await shopOnGitHub({ files: CI_FILE, ci: () => [status('cla-bot')] });
    const shipping = ship('--yes');
    await shipping.sees(/waiting for CI to begin: .github\/workflows\/ci.yml/);
    // Its first job has passed, and the job that needs it is not listed yet.
    hub.ci = () => [status('cla-bot'), workflow('ci', 'in_progress', [check('build')])];
    await shipping.sees(/waiting for CI: ci/);
    expect(hub.sent('PUT')).toEqual([]);
    hub.ci = () => [status('cla-bot'), passed];
    await exits(0, shipping);
  });

  test('a workflow that never begins stops the run, unless it is turned off', async () => {
    const { rig, hub, ship } = await shopOnGitHub({
      files: CI_FILE,
      ci: () => [status('bot')],
      config: 'ciTimeout: 100ms\n',
    });
    expect((await exits(1, ship('--yes'))).out).toMatch(/CI did not begin.*ci.yml/);
    hub.disabled = Object.keys(CI_FILE);
    await exits(0, rig.cplat('resume'));
  });

  test('CI that may or may not begin is given a moment, and then done without', async () => {
    const files = { '.github/workflows/docs.yml': 'on: { pull_request: { paths: [docs/**] } }', Jenkinsfile: '' };
    const { ship } = await shopOnGitHub({ files, ci: () => [status('bot')], config: 'ciTimeout: 100ms\n' });
    expect((await exits(0, ship('--yes'))).out).toMatch(/in case CI begins for .*docs.yml, Jenkinsfile/);
  });

  test('checks that branch protection and a ruleset require are waited for', async () => {
    const rules = [
      { type: 'deletion' },
      { type: 'required_status_checks', parameters: { required_status_checks: [{ context: 'e2e' }] } },
    ];
    const { hub, ship } = await shopOnGitHub({ required: ['legacy'], rules });
    const shipping = ship('--yes');
    await shipping.sees(/waiting for CI: legacy \(required, not begun\), e2e \(required/);
    expect(hub.sent('PUT')).toEqual([]);
    hub.ci = () => [status('legacy'), check('e2e')];
    await exits(0, shipping);
  });

  test('of several runs on one commit, the newest that ran counts', async () => {
    const { rig, hub } = await shopOnGitHub({ done: false });
    const failed = workflow('ci', 'failure', [check('test', 'failure')]);
    const cases = {
      'cancelled, then green': ['green', workflow('ci', 'cancelled', [check('test (matrix)', 'cancelled')]), passed],
      'failed, then green': ['green', failed, passed],
      "another app's, failed and then green": ['green', check('scan', 'failure'), check('scan')],
      'green, then failed': ['red', passed, failed],
      'failed, then skipped': ['red', failed, workflow('ci', 'skipped', [check('test', 'skipped')])],
      'failed for a push': ['red', { ...failed, event: 'push' }, passed],
      'a namesake in another workflow': ['red', { ...failed, name: 'nightly' }, passed],
      'failed, and being rerun': ['pending', { ...failed, result: 'queued', attempt: 2 }],
      'a file that does not parse': ['red', workflow('ci', 'startup_failure'), status('bot')],
      "a fork's, held for approval": ['halted', workflow('ci', 'action_required'), status('bot')],
      'pending on the second page': [
        'pending',
        workflow('old', 'queued'),
        ...Array.from({ length: 100 }, (_, n) => workflow(`w${n}`, 'success')),
      ],
    };
    const folder = join(PROJECT, 'src/supervisor/landing/pull-request');
    const script = `import { ciState, readChecks } from '${folder}/checks.ts';
      import { Gh } from '${folder}/gh.ts';
      console.log(ciState((await readChecks(new Gh('.'), 'acme/shop', 'abc')).checks));`;
    const outfile = join(rig.root, 'judge.mjs');
    const banner = { js: "const require = (await import('node:module')).createRequire(import.meta.url);" };
    await build({
      stdin: { contents: script, resolveDir: PROJECT },
      bundle: true,
      platform: 'node',
      format: 'esm',
      banner,
      outfile,
    });
    for (const [name, [state, ...ci]] of Object.entries(cases)) {
      hub.ci = () => ci;
      expect([name, (await rig.start([process.execPath, outfile])).out.trim()]).toEqual([name, state]);
    }
  });

  test('a token that cannot read checks is refused before any session', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ done: false });
    for (const path of [/check-runs$/, /status$/, /actions\/runs$/]) {
      hub.intercept = (request, answer) =>
        path.test(request.path) ? failure(403, 'Resource not accessible by personal access token') : answer();
      expect((await exits(2, ship('--yes'))).out).toMatch(/cannot read the results of CI.*gh auth login/s);
    }
    expect(rig.sessions).toEqual([]);
  });
});

describe.skipIf(missing('gh'))("a repository's ways", () => {
  test('the title is worded like those before it, and the body fills in the template', async () => {
    const template = '## Summary\r\n<!-- Say why -->\r\n\r\nFixes #123\r\n\r\n## Checklist\r\n- [ ] I ran it\r\n';
    const { rig, hub } = await shopOnGitHub({ files: { '.github/PULL_REQUEST_TEMPLATE.md': template } });
    for (const title of ['[PAY-1] fix: round', '[PAY-2] feat(cart): add'])
      Object.assign(hub.open({ head: 'main', base: 'main', title }), {
        state: 'closed',
        mergedAt: '2026-01-01T00:00:00Z',
      });
    await exits(0, rig.cplat('build', RUN, '--ticket', 'PAY-7'));
    expect(hub.pulls[2].title).toBe('[PAY-7] feat: fees');
    expect(hub.pulls[2].body).toMatch(
      /^## Summary\n<!-- Say why -->\n\n<!-- cplat.*-->\n\nFixes #\n\n## Checklist\n- \[ \] I ran it$/s,
    );
  });

  test('a title check gets no session, and --title mends it', async () => {
    const files = {
      '.github/workflows/title.yml': 'jobs: { a: { steps: [{ uses: amannn/action-semantic-pull-request@v6 }] } }',
    };
    const { rig, hub, ship } = await shopOnGitHub({ files });
    hub.ci = () => [check('Validate PR title', hub.pulls[0]?.title.includes('(shop)') ? 'success' : 'failure')];
    expect((await exits(1, ship('--yes'))).out).toMatch(/CI refuses the title "feat: fees".*--title/s);
    await exits(0, rig.cplat('resume', '--title', 'feat(shop): add fees'));
    expect([hub.pulls[0].title, rig.sessions]).toEqual(['feat(shop): add fees', []]);
  });

  test('a merge queue is joined once, through a kill and a moving base, and the run lands when it merges', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ queue: [] });
    const first = ship('--yes');
    await first.sees(/waiting in the merge queue/);
    first.child.kill('SIGKILL');
    await first;
    const head = hub.tip(BRANCH);
    hub.pushes('main', 'touch theirs');
    const second = rig.cplat('resume');
    await second.sees(/waiting in the merge queue/);
    hub.merge(hub.pulls[0], 'squash');
    expect((await exits(0, second)).out).not.toContain('someone else');
    expect([hub.queue, hub.sent('PUT'), hub.tip(BRANCH)]).toEqual([[1], [], head]);
  });

  test('a queue that wants a review makes the run wait, and one that drops it stops the run', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ queue: [], mergeableState: 'blocked' });
    expect((await exits(3, ship('--yes'))).out).toContain('approving review is required');
    hub.mergeableState = 'clean';
    const shipping = rig.cplat('resume');
    await shipping.sees(/waiting in the merge queue/);
    hub.queue = [];
    expect((await exits(1, shipping)).out).toContain('the merge queue dropped');
    expect(hub.queue).toEqual([]);
  });

  test('who may not push is sent to a fork, and waits there for a maintainer', async () => {
    const { rig, hub, ship } = await shopOnGitHub({ repository: { permissions: { pull: true, push: false } } });
    expect((await exits(2, ship('--yes'))).out).toContain('gh repo fork --remote');
    const fork = hub.fork('visitor');
    expect((await exits(3, ship('--yes'))).out).toContain('A maintainer can');
    expect(hub.sent('POST')[0].body).toMatchObject({ head: `visitor:${BRANCH}`, head_repo: 'visitor/shop' });
    expect([hub.tip(BRANCH), rig.sh(`git rev-parse ${BRANCH}`, fork)]).toEqual(['', rig.sh(`git rev-parse ${BRANCH}`)]);
    hub.merge(hub.pulls[0]);
    await exits(0, rig.cplat('resume'));
  });
});
