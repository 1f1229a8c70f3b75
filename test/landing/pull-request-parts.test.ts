import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { decide } from '../../src/supervisor/decide.ts';
import { describeRun, titleFor, withDescription } from '../../src/supervisor/landing/pull-request/body.ts';
import { chooseRemotes, remoteAt } from '../../src/supervisor/landing/pull-request/remote.ts';
import { History } from '../../src/supervisor/state/history.ts';

function bodyWith(text: string, count = 1) {
  const many = (one) => Array(count).fill(one);
  const summary = {
    gates: [{ name: 'test', command: text }],
    tasks: many({ id: text, title: text, covers: [text.toUpperCase()], check: text }),
    flaky: [text],
    skipped: [text],
    flags: many({ kind: 'test', message: text, diff: text }),
  };
  const items = many({ id: text, title: text, done: false });
  const facts = { spec: text, commit: 'abcdef0', items, summary, spent: { usd: 1, sessions: 2 } };
  return describeRun(facts, (raw) => raw.replaceAll('hunter2', '[redacted]'));
}

test("users' text is only ever code, and rewriting a body is stable", async () => {
  const pieces = [
    '`',
    '```',
    '\n',
    '\r\n',
    ' ',
    '\\',
    '@team',
    'Closes #1',
    '<img src=x>',
    '<!-- cplat: to here -->',
    'hunter2',
  ];
  const markdown = new MarkdownIt({ html: true });
  const property = fc.property(fc.array(fc.constantFrom(...pieces)), (parts) => {
    const body = bodyWith(parts.join(''));
    expect(markdown.render(body).replace(/<code[^>]*>[^<]*<\/code>/g, '')).not.toMatch(/@team|Closes|img/);
    expect(body).not.toContain('hunter2');
    expect(withDescription(`Above\n${body}\nBelow`, 'new')).toBe('Above\nnew\nBelow');
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

test('an item is ticked however the plan spells its id, and a title that names no work gives way', () => {
  expect(bodyWith('t002a')).toContain('- [x] `t002a`');
  const headings = ['Implementation Plan', 'Tasks: Fees', undefined, 'Tasks get a due date'];
  expect(headings.map((heading) => titleFor('run', heading))).toEqual(['run', 'Fees', 'run', 'Tasks get a due date']);
});

test("a huge run stays within GitHub's limit, with its spend", () => {
  const body = bodyWith('long '.repeat(1000), 500);
  expect(body.length).toBeLessThan(65_536);
  expect(body).toMatch(/and \d+ more.*\$1\.00 in 2 sessions/s);
});

test.each([
  [{ origin: '/srv/shop.git' }, ['origin', 'origin']],
  [{ hub: '../shop.git' }, ['hub', 'hub']],
  [{ origin: 'git@github.com:fork/shop.git', upstream: 'https://github.com/Acme/Shop' }, ['upstream', 'origin']],
  [{ origin: 'https://git.example/acme/mirror.git', hub: 'ssh://git@github.com:22/acme/shop.git' }, ['hub', 'hub']],
  [{ one: '/srv/a.git', two: '/srv/b.git' }, [undefined, undefined]],
])('of the remotes %j, the base and the branch use %j', (urls, expected) => {
  const chosen = chooseRemotes(
    Object.entries(urls).map(([name, url]) => remoteAt(name, url)),
    'acme/shop',
  );
  expect([chosen?.base.name, chosen?.feature.name]).toEqual(expected);
});

test('a denial takes effect whatever CI says, and an approval does not', () => {
  const decision = (verdict, finding) => {
    const history = new History('fees', { command: 'ship', options: { pr: true } } as never, '');
    const events = [
      { type: 'checkpoint', unit: 'verification', commit: 'head', tree: 'tree' },
      { type: 'pr.opened', number: 1, url: 'the address' },
      { type: 'approval', verdict, commit: 'head', flags: [] },
    ];
    for (const event of events) history.apply(event as never);
    const [head, budget] = [
      { id: 'head', tree: 'tree' },
      { usd: 1, minutes: 1, sessions: 1 },
    ];
    return decide({ history, call: {}, budget, head, open: { unit: 'land', finding }, now: 0 });
  };
  const red = { kind: 'red', why: 'a log' };
  expect(decision('deny', red)).toEqual({ do: 'end', state: 'denied' });
  expect(decision('deny', { kind: 'behind' })).toEqual({ do: 'end', state: 'denied' });
  expect(decision('allow', red).do).toBe('session');
  expect(decision('allow', { kind: 'behind' }).do).toBe('catch-up');
});
