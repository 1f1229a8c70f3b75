import { describe, expect, test, vi } from 'vitest';
import { issueNamed } from '../../src/supervisor/intake/issue-name.ts';
import { visibleText } from '../../src/supervisor/intake/visible-text.ts';
import { missing } from '../player/rig.ts';
import { exits } from '../support/world.ts';
import { goalWorld } from './goal.ts';
import { withGitHub } from './on-github.ts';

const BODY = 'Prices need a fee.\r\n<!-- hidden words -->\r\n- [x] I searched the issues\u202e\u{e0041}';
const codeIn = ({ out }) => /--confirm (\w+)$/m.exec(out)[1];
const seenBy = (w) => JSON.stringify(w.sessions.flatMap(({ requests }) => requests.map(({ body }) => body)));

async function withIssue(author) {
  const w = await goalWorld();
  const issues = { 12: { author, title: 'Add a fee', body: BODY } };
  return { w, hub: await withGitHub(w, { issues, permissions: { maintainer: 'write' } }) };
}

describe.skipIf(missing('gh'))('an issue as the spec', () => {
  test("a maintainer's ships unasked, and its pull request closes it", async () => {
    const { w, hub } = await withIssue('maintainer');
    await exits(
      0,
      w.cplat('ship', 'http://github.localhost/acme/shop/issues/12#issuecomment-1', '--pr', '--squash', '--yes'),
    );
    expect(hub.pulls).toMatchObject([{ title: 'Add a fee', body: expect.stringMatching(/^Closes #12$/m) }]);
    expect(hub.git('diff', '--name-only', w.firstCommit, 'main')).toBe('lib/fee1.js\ntest/fee1.test.js');
    expect(seenBy(w)).toContain('Prices need a fee.');
    expect(seenBy(w)).not.toContain('hidden words');
    hub.issues[12].state = 'closed';
    expect((await exits(0, w.cplat('ship', '#12'))).out).toContain('already landed');
  });

  test("a stranger's starts nothing until its very text is confirmed, and a later edit stays out", async () => {
    const { w, hub } = await withIssue('visitor');
    const asked = await exits(2, w.cplat('ship', '#12', '--yes'));
    expect(asked.out).toMatch(
      /visitor cannot write.*│ Prices need a fee.*│ - \[x\] I searched the issues\n.*cplat ship '#12' --yes --confirm/s,
    );
    for (const args of [
      ['ship', '#12', '--detach'],
      ['headless', 'ship', '012', '#12'],
      ['headless', '/component:ship #12'],
    ])
      expect(codeIn(await exits(2, w.cplat(...args)))).toBe(codeIn(asked));
    hub.issues[12].body = 'Second thoughts.';
    const again = await exits(2, w.cplat('ship', '#12', '--confirm', codeIn(asked)));
    expect([again.out, w.sessions]).toEqual([expect.stringContaining('may have been edited'), []]);

    await exits(3, w.cplat('ship', '#12', '--confirm', codeIn(again)));
    hub.issues[12].body = 'Third thoughts.';
    expect((await exits(0, w.cplat('ship', '#12', '--yes'))).out).toContain('goes on with the text that it began with');
    expect(w.sh('git grep -h thoughts main')).toContain('Second thoughts.');
    expect(seenBy(w) + w.sh('git log -p main')).not.toContain('Third');
  });

  test('a queued run has the text that was confirmed', async () => {
    const { w, hub } = await withIssue('visitor');
    const code = codeIn(await exits(2, w.cplat('ship', '#12')));
    hub.intercept = ({ path }, answer) => {
      const reply = answer();
      if (path === '/issues/12') hub.issues[12].body = 'Second thoughts.';
      return reply;
    };
    await exits(0, w.cplat('ship', '#12', '--detach', '--yes', '--confirm', code));
    await vi.waitFor(async () => expect((await w.status()).state).toBe('landed'), { timeout: 100_000, interval: 1000 });
    expect(seenBy(w)).toContain('Prices need a fee.');
    expect(seenBy(w)).not.toContain('Second thoughts');
  });

  test('what is no open issue of this repository, or whose author cannot be vouched for, is not shipped', async () => {
    const { w, hub } = await withIssue('maintainer');
    const refusal = async (argument) => (await exits(2, w.cplat('ship', argument, '--yes'))).out;
    const issue = hub.issues[12];
    Object.assign(hub.issues, {
      1: { ...issue, pull_request: {} },
      2: { ...issue, state: 'closed' },
      3: { ...issue, repository: 'other/shop' },
    });
    expect(await refusal('#1')).toContain('is a pull request');
    expect(await refusal('#2')).toContain('gh issue reopen');
    expect(await refusal('#3')).toContain('is not in acme/shop');
    expect(await refusal('#4')).toContain('is not there');
    expect(await refusal('https://other.localhost/acme/shop/issues/12')).toContain('is on other.localhost');
    hub.repository.permissions = { pull: true, push: false };
    expect(await refusal('#12')).toContain('does not say whether maintainer can write');
    expect(w.sessions).toEqual([]);
  });
});

test.each([
  [' #12 ', { number: 12 }],
  ['acme/shop#12', { repository: 'acme/shop', number: 12 }],
  ['GitHub.com/acme/shop/issues/12/', { host: 'github.com', repository: 'acme/shop', number: 12 }],
  ['12', undefined],
  ['Fix #12', undefined],
  ['docs/a/b/issues/12', undefined],
  ['acme/..#12', undefined],
])('%j names %j', (argument, expected) => expect(issueNamed(argument)).toEqual(expected));

test.each([
  ['a<!-- b\n\nc -->d', 'ad'],
  ['a\n<!-- never closed\nb', 'a'],
  ['`<!-- a -->`\n```html\n<!-- b -->\n```', '`<!-- a -->`\n```html\n<!-- b -->\n```'],
  ['a\rb\x1b[2K\x08\u202e\u200b\u{e0041}\u{e0100}c', 'a\nbc'],
  [`a${'\n \n'.repeat(9)}b`, 'a\n\n\nb'],
  ['می\u200cخواهم ❤️', 'می\u200cخواهم ❤️'],
])('of %j, a reader sees %j', (markdown, expected) => expect(visibleText(markdown)).toBe(expected));
