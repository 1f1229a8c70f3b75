import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failure } from '../../src/player/blocks/http.ts';
import { API_KEY, PROJECT } from '../support/machine.ts';
import { startModel } from '../support/model.ts';
import { block, definition, gitHost, isRunning, missing, project, step } from './rig.ts';

async function model(reply = { text: 'answer' }) {
  const requests = [];
  const { url, close } = await startModel((request) => requests.push(request) && reply);
  onTestFinished(close);
  return { url, requests };
}

describe.skipIf(missing('bwrap'))('block test', () => {
  test('passes the corpus of the built-in blocks and of the example', async () => {
    const { json } = await project().cplat('block', 'test', '--blocks', join(PROJECT, 'examples/blocks'), '--json');
    expect(json.cases.filter(({ passed }) => !passed)).toEqual([]);
    expect(new Set(json.cases.map(({ block }) => block)).size).toBe(7);
  });

  test('a case can match a part of the output', async () => {
    const input = 'input: { n: 1, log: "3 passed in 2s", items: [{ a: 1, b: 2 }, { a: 3 }] }\n';
    const p = project({
      ...block('copy', 'cat'),
      'blocks/copy/cases/a.yaml': `${input}outputContains: { log: 3 passed, items: [{ b: 2 }] }`,
      'blocks/copy/cases/b.yaml': `${input}outputContains: { items: [{ a: 3, b: 2 }] }`,
      'blocks/copy/cases/c.yaml': `${input}outputContains: { absent: null }`,
    });
    const { json } = await p.cplat('block', 'test', 'copy', '--json');
    expect(json.cases.map(({ passed }) => passed)).toEqual([true, false, false]);
  });

  test('fails a wrong output, a wrong error, a missing request and an empty corpus', async () => {
    const p = project({
      ...block('copy', 'cat'),
      ...block('bare', 'cat'),
      'blocks/copy/cases/a.yaml': 'input: { a: 1 }\noutput: { a: 2 }',
      'blocks/copy/cases/b.yml': 'input: {}\nerror: boom',
      'blocks/copy/cases/c.yaml': 'input: {}\noutput: {}\nhttp: [{ request: GET / }]',
    });
    const { code, stdout } = await p.cplat('block', 'test', 'copy');
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(
        /expected {"a":2}, got {"a":1}[\s\S]*error with "boom"[\s\S]*never sent GET[\s\S]*0 passed, 3 failed/,
      ),
    ]);
    expect(await p.cplat('block', 'test', 'blocks/bare')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('no cases'),
    });
    expect(await p.cplat('block', 'test', '--blocks', 'misspelt')).toMatchObject({ code: 2, stdout: '' });
  });
});

test.skipIf(missing('bwrap'))('what a reference brings into a template stays text', async () => {
  const steps = [
    step('file-template', { template: '{{a}} costs $${{ inputs.text }} {${{ inputs.text }}}', values: { a: 'tea' } }),
  ];
  const p = project({ 'job.yaml': definition(steps, { inputs: { text: { schema: {} } } }) });
  expect((await p.run('--input', 'text={{a}} {{#b}}')).json.outputs.result).toEqual({
    text: 'tea costs ${{a}} {{#b}} {{{a}} {{#b}}}',
  });
});

test('no part of a token stays in a long answer that is cut', () => {
  const token = 'made-up-token-of-some-length';
  for (let before = 0; before < 2100; before += 7) {
    const reply = { status: 401, headers: {}, body: `${'x'.repeat(before)}${token} and more` };
    expect(failure(new URL('http://a.test'), reply, token).message).not.toContain('made');
  }
});

describe.skipIf(missing('bwrap'))('the broker', () => {
  const asking = (privacy, input = {}, contract = {}) =>
    definition([step('model-call', { prompt: 'question', ...input })], { scope: { privacy }, contract });

  test('sends confidential data only on a route cleared for it, and keeps each key to its route', async () => {
    const [usual, cleared] = [await model(), await model()];
    const p = project(
      { 'job.yaml': asking('confidential') },
      { ANTHROPIC_BASE_URL: usual.url, ANTHROPIC_CUSTOM_HEADERS: 'x-gate: open' },
    );
    expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('privacy class confidential') });
    p.policy({
      routes: [
        { privacy: 'internal' },
        { privacy: 'confidential', url: cleared.url, models: ['local'], credential: 'LOCAL' },
      ],
    });
    p.vault({ LOCAL: 'made-up-key' });
    expect((await p.run()).json.outputs.result).toEqual({ text: 'answer' });
    expect(cleared.requests).toMatchObject([
      { body: { model: 'local' }, headers: { authorization: 'Bearer made-up-key' } },
    ]);
    expect([cleared.requests[0].body.tools, cleared.requests[0].headers['x-gate']]).toEqual([undefined, undefined]);

    p.write({
      'job.yaml': asking('confidential', { model: '${{ inputs.m }}' }).replace(
        'inputs: {}',
        'inputs: { m: { schema: {} } }',
      ),
    });
    expect((await p.run('--input', 'm=other')).json.error).toContain('no model route for "other"');
    expect(usual.requests).toEqual([]);
  });

  test('keeps its key out of an error, and refuses to start without one', async () => {
    const { url } = await model({ status: 401, message: `bad key ${API_KEY}` });
    const p = project({ 'job.yaml': asking('public') }, { ANTHROPIC_BASE_URL: url });
    expect((await p.run()).json.error).toContain('bad key [redacted]');
    p.env.ANTHROPIC_API_KEY = '';
    expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('Set ANTHROPIC_API_KEY') });
  });

  test('gives up on a silent model at the timeout', async () => {
    const { url } = await model({ hang: true });
    const p = project({ 'job.yaml': asking('public', {}, { timeout: '500ms' }) }, { ANTHROPIC_BASE_URL: url });
    expect((await p.run()).json.error).toContain('timeout');
  });
});

test.skipIf(missing('bwrap'))(
  'clone-repo keeps its token out of argv and .git, and replays the same commit',
  async () => {
    const p = project();
    const token = `made-up-token-${process.pid}`;
    const basic = btoa(`x-access-token:${token}`);
    const inArgv = [];
    const host = await gitHost(p, () => inArgv.push(isRunning(token) || isRunning(basic)));
    const commit = (text) => host.commit({ 'a.json': `"${text}"` });
    const first = commit('first');
    const look = `cd /workspace/repo; echo "{\\"a\\":$(cat a.json),\\"leaks\\":$(grep -rlE 'made-up|Basic' .git | wc -l)}"`;
    p.vault({ GITHUB_TOKEN: token });
    p.write({
      ...block('look', look, { scope: { filesystem: { read: ['workspace'] } } }),
      'job.yaml': definition([step('clone-repo', { url: host.url, repo: 'o/r', ref: 'main' }), step('look')], {
        scope: { network: [host.host], credentials: ['GITHUB_TOKEN'], filesystem: { write: ['workspace'] } },
        outputs: { all: { schema: {}, retention: '1d', from: '${{ steps.clone-repo.commit }} ${{ steps.look }}' } },
      }),
    });
    const { job, outputs } = (await p.run()).json;
    expect(outputs.all).toBe(`${first} {"a":"first","leaks":0}`);
    expect(host.requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill(`Basic ${basic}`));
    expect(inArgv).not.toContain(true);

    commit('second');
    expect((await p.cplat('pipeline', 'replay', job, '--json')).json.status).toBe('same');
  },
);
