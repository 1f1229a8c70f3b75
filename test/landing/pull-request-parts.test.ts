import { expect, test } from 'vitest';
import { decide } from '../../src/supervisor/decide.ts';
import { describeRun, withDescription } from '../../src/supervisor/landing/pull-request/body.ts';
import { chanceOfRunning } from '../../src/supervisor/landing/pull-request/expected.ts';
import { chooseRemotes, remoteAt } from '../../src/supervisor/landing/pull-request/remote.ts';
import { inTemplate } from '../../src/supervisor/landing/pull-request/template.ts';
import { asConventional, titleFor } from '../../src/supervisor/landing/title.ts';
import { History } from '../../src/supervisor/state/history.ts';
import { sampleReport } from '../proof/report/sample.ts';

test("rewriting a body is stable, even if an agent writes cplat's own marks", () => {
  const report = sampleReport((text) => `${text}\n<!-- cplat: to here -->\n<!-- cplat: rewritten from here -->`);
  expect(withDescription(`Above\n${describeRun(report, 'spec.md', 'abcdef0')}\nBelow`, 'new')).toBe(
    'Above\nnew\nBelow',
  );
});

test('a title that names no work gives way', () => {
  const headings = ['Implementation Plan', 'Tasks: Fees', undefined, 'Tasks get a due date'];
  expect(headings.map((heading) => titleFor('run', heading))).toEqual(['run', 'Fees', 'run', 'Tasks get a due date']);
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

test.each([
  ['on: pull_request', 'sure'],
  ['on: [push]', 'sure'],
  ['on:\n  pull_request:\r\n', 'sure'],
  ['on: { pull_request: { branches: [main] } }', 'sure'],
  ["on: { pull_request: { branches: ['release/**'] } }", 'none'],
  ["on: { pull_request: { branches: ['**', '!main'] } }", 'none'],
  ['on: { pull_request: { branches-ignore: main } }', 'none'],
  ['on: { pull_request: { types: [closed, labeled] } }', 'none'],
  ['on: { pull_request: { types: [opened] } }', 'maybe'],
  ["on: { pull_request: { paths: ['src/**'] } }", 'maybe'],
  ['on: pull_request_target', 'maybe'],
  ["on: { push: { branches: ['*'] } }", 'none'],
  ["on: { push: { branches: ['feat**'] } }", 'sure'],
  ["on: { push: { tags: ['v*'] } }", 'none'],
  ["on: { schedule: [{ cron: '0 0 * * *' }], workflow_dispatch: { inputs: { a: {} } } }", 'none'],
  ["on: { schedule: [{ cron: '0 0 * * *' }], pull_request: {} }", 'sure'],
  ['jobs: [', 'none'],
])('a workflow with %j runs: %s', (text, chance) => {
  expect(chanceOfRunning(text, 'main', 'feature/fees')).toBe(chance);
});

test("a push to a fork starts none of the base's workflows", () => {
  expect(chanceOfRunning('on: push', 'main', undefined)).toBe('none');
});

test('a template with no place for a summary comes first', () => {
  expect(inTemplate('- [ ] Tested\r\n', 'ours')).toBe('- [ ] Tested\n\nours');
});

test.each([
  ['Fix the total.', [], 'fix: fix the total'],
  ['CSV export', ['test: add', 'ABC-1: refactor: split'], 'refactor: CSV export'],
  ['docs(api): reword', ['feat: x'], 'docs(api): reword'],
])('%j, with the commits %j, is %j', (title, subjects, expected) => {
  expect(asConventional(title, subjects)).toBe(expected);
});
