import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hashOf } from '../../src/player/hash.ts';
import { PROJECT, writeFiles } from '../support/machine.ts';
import { block, definition, missing, project, service, step } from './rig.ts';

describe.skipIf(missing('bwrap'))('audit and replay', () => {
  test('the ledger has every invocation, in the order of the duties, and no content', async () => {
    const p = project({
      'job.yaml': definition([step('file-template', { template: 'private words' })], {
        scope: { credentials: ['KEY'] },
      }),
    });
    p.vault({ KEY: 'made-up-key' });
    const { job, steps } = (await p.run()).json;
    const facts = {
      block: 'file-template@v1',
      inputHash: hashOf({ template: 'private words' }),
      outputHash: hashOf({ text: 'private words' }),
      exitCode: 0,
      durationMs: expect.any(Number),
    };
    expect(steps).toEqual([{ id: 'file-template', ...facts }]);
    expect(p.ledger()).toMatchObject([
      { run: job, type: 'job.started', sandbox: 'bubblewrap' },
      { type: 'credentials.granted', credentials: ['KEY'] },
      { type: 'block.ended', ...facts },
      { type: 'job.ended', status: 'done' },
      { type: 'credentials.released' },
    ]);
    expect(JSON.stringify(p.ledger())).not.toContain('private words');

    // The project is in no git repository.
    const stored = (await p.cplat('ledger', '--json')).stdout.trim().split('\n');
    expect(stored.map((line) => JSON.parse(line))).toEqual(p.ledger());
    const shown = `block=file-template@v1 inputHash=${facts.inputHash.slice(0, 7)} outputHash=\\w{7} exitCode=0 duration=(?!0\\.0s)`;
    expect((await p.cplat('ledger', job)).stdout).toMatch(new RegExp(shown));
  });

  test('replay feeds what came from outside, and names the first step that differs', async () => {
    const warp = await service(() => ({ id: 1 }));
    const steps = [
      step('warp-add', { url: warp.url, title: 'a' }),
      step('copy', { item: '${{ steps.warp-add.item }}' }),
      step('file-template', { template: '{{a}}', values: { a: '${{ steps.copy }}' } }),
    ];
    const p = project({
      ...block('copy', 'cat'),
      'job.yaml': definition(steps, { scope: { network: [warp.host], credentials: ['WARP_TOKEN'] } }),
    });
    p.vault({ WARP_TOKEN: 'made-up-token' });
    const { job } = (await p.run()).json;
    p.vault({});
    expect(await p.cplat('pipeline', 'replay', job, '--json')).toMatchObject({
      code: 0,
      json: { status: 'same', steps: [{}, {}, {}], ran: ['copy', 'file-template'] },
    });

    p.write(block('copy', 'echo {}'));
    const { code, stdout } = await p.cplat('pipeline', 'replay', job);
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(
        /first difference is the output of step copy.*\n {2}item\n +recorded {2}{"id":1}\n +replayed {2}nothing\n.*have changed/,
      ),
    ]);
    expect(warp.requests).toHaveLength(1);
  });

  test('replay does not try a write that failed', async () => {
    const warp = await service((_, response) => void response.writeHead(500));
    const steps = [step('file-template', { template: '' }), step('warp-add', { url: warp.url, title: 'a' })];
    const p = project({
      'job.yaml': definition(steps, { scope: { network: [warp.host], credentials: ['WARP_TOKEN'] } }),
    });
    p.vault({ WARP_TOKEN: 'made-up-token' });
    const { job } = (await p.run()).json;
    expect((await p.cplat('pipeline', 'replay', job, '--json')).json).toMatchObject({ status: 'same', steps: [{}] });
    expect(warp.requests).toHaveLength(1);
  });

  test.each([
    [true, 'same', 2],
    [false, 'differs', 1],
  ])('a block whose files are needed again, with repeatable: %s', async (repeatable, status, runs) => {
    const p = project();
    const scope = { filesystem: { write: [p.shared, 'workspace'] } };
    p.policy(scope);
    p.write({
      ...block('get', `echo >> ${p.shared}/runs; echo {} | tee /workspace/a`, { scope, repeatable }),
      ...block('use', 'cat /workspace/a', { scope: { filesystem: { read: ['workspace'] } } }),
      'job.yaml': definition([step('get'), step('use')], { scope }),
    });
    const { json } = await p.cplat('pipeline', 'replay', (await p.run()).json.job, '--json');
    expect([json.status, p.marks('runs').length]).toEqual([status, runs]);
  });

  test('a job past its retention keeps its hashes, and cannot be replayed', async () => {
    const outputs = { text: { schema: {}, retention: '1ms', from: '${{ steps.file-template.text }}' } };
    const p = project({ 'job.yaml': definition([step('file-template', { template: 'a' })], { outputs }) });
    const { job, steps } = (await p.run()).json;
    expect(await p.cplat('pipeline', 'replay', job)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('past its retention'),
    });
    expect(await p.show(job)).toMatchObject({ steps, expired: ['text'] });
  });

  test('a stored record of format version 1 opens and replays', async () => {
    const text = readFileSync(join(PROJECT, 'test/fixtures/job-v1.json'), 'utf8');
    const { id } = JSON.parse(text);
    const p = project();
    writeFiles(p.state, { [`queue/jobs/${id}.json`]: text });
    expect(await p.show(id)).toMatchObject({ status: 'done', outputs: { greeting: 'Hello, world!' } });
    expect((await p.cplat('pipeline', 'replay', id, '--json')).json.status).toBe('same');
  });
});
