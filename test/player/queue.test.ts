import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sameQueue } from '../../src/commands/player/report.ts';
import { Jobs } from '../../src/player/queue/jobs.ts';
import { openQueue } from '../../src/player/queue/open.ts';
import { block, definition, missing, onBothQueues, project, relay, startRedis, step, until } from './rig.ts';

const HELLO = definition([step('file-template', { template: 'hello' })]);

onBothQueues((newQueue, kind) => {
  /** `write` notes each of its runs; `gate` notes each too, and then does as told. */
  function fleet(contract = {}, gate = 'until [ -e open ]; do sleep 0.02; done') {
    const p = project({}, newQueue());
    const scope = { filesystem: { write: [p.shared] } };
    p.policy(scope);
    p.write({
      ...block('write', `echo "$CPLAT_IDEMPOTENCY_KEY" >> ${p.shared}/writes; echo '{"n":7}'`, { scope }),
      ...block('gate', `cd ${p.shared}; echo up >> gates; ${gate}; cat`, { scope }),
      'job.yaml': definition([step('write'), step('gate', { n: '${{ steps.write.n }}' })], { scope, contract }),
    });
    const connect = async () => {
      const queue = await openQueue(p.state, p.env.CPLAT_QUEUE ?? '');
      onTestFinished(() => queue[Symbol.asyncDispose]());
      return queue;
    };
    return {
      ...p,
      connect,
      open: () => writeFileSync(join(p.shared, 'open'), ''),
      atGate: () => until(() => p.marks('gates').length > 0),
    };
  }

  test('racing players take each job once', async () => {
    const p = fleet();
    const queues = [await p.connect(), await p.connect(), await p.connect()];
    const ids = Array.from({ length: 60 }, (_, n) => `job-${n + 100}`);
    for (const id of ids) await queues[0].enqueue(id);
    const taken = [];
    const drain = async (queue) => {
      for (let lease = await queue.claim(); lease; lease = await queue.claim())
        await lease.finish().then(() => taken.push(lease.id));
    };
    await Promise.all(queues.map(drain));
    expect([taken.sort(), await queues[0].hasWork()]).toEqual([ids, false]);
  });

  test('a lease shuts others out until it lapses, and then its holder', async () => {
    const p = fleet();
    const [one, other] = [await p.connect(), await p.connect()];
    await one.enqueue('job-a');
    const lease = await one.claim();
    expect([await other.claim(), await other.hasWork(), await lease.renew(20)]).toEqual([undefined, true, true]);
    const next = await until(() => other.claim());
    expect([next.id, await lease.renew(1000)]).toEqual(['job-a', false]);
    await lease.giveBack(0);
    await lease.finish();
    expect(await next.renew(1000)).toBe(true);
  });

  test('a killed player is replaced, and its finished write is not repeated', async () => {
    // A lease of three seconds outlasts the stalls of a busy machine.
    const p = fleet({ heartbeat: '1s' });
    const job = await p.submit();
    const first = p.start('player');
    await p.atGate();
    const second = p.start('player', '--json');
    // Longer than one lease, so only heartbeats keep the second player out.
    await until(() => p.ledger('job.heartbeat').length > 3);
    expect(p.marks('gates')).toHaveLength(1);
    first.child.kill('SIGKILL');
    await first.done;
    p.open();
    expect((await second.done).json).toMatchObject({
      job,
      status: 'done',
      crashes: 1,
      outputs: { result: { n: 7 } },
    });
    expect([p.marks('writes'), p.marks('gates').length]).toEqual([[`${job}-write`], 2]);
    expect(p.ledger('block.reused')).toMatchObject([{ step: 'write' }]);
  });

  test('a player that is shut down hands its job back', async () => {
    const p = fleet();
    await p.submit();
    const { child, done } = p.start('player', '--json');
    await p.atGate();
    child.kill('SIGTERM');
    expect(await done).toMatchObject({ code: 143, json: { status: 'queued' } });
    p.open();
    expect((await p.cplat('player', '--json')).json).toMatchObject({ status: 'done', crashes: 0, failures: 0 });
    expect(p.marks('writes')).toHaveLength(1);
  });

  test('a failure is retried from the failed step, and the failed job is kept', async () => {
    const p = fleet({ retries: 1 }, 'echo broken >&2; exit 5');
    const job = await p.submit();
    expect((await p.cplat('player')).code).toBe(1);
    expect([p.marks('writes').length, p.marks('gates').length]).toEqual([1, 2]);
    const { json } = await p.cplat('pipeline', 'jobs', '--status', 'failed', '--json');
    expect(json).toMatchObject([
      { job, failures: 2, error: expect.stringContaining('broken'), steps: [{ exitCode: 0 }, { exitCode: 5 }] },
    ]);
  });

  test('another process cancels a running job and a waiting one', async () => {
    const p = fleet();
    const [running, waiting] = [await p.submit(), await p.submit()];
    const { done } = p.start('player', '--jobs', 'all', '--json');
    await p.atGate();
    expect((await p.cplat('pipeline', 'cancel', waiting, '--json')).json.status).toBe('cancelled');
    await p.cplat('pipeline', 'cancel', running);
    expect((await done).json).toMatchObject({ job: running, status: 'cancelled' });
    expect(p.marks('writes')).toHaveLength(1);
    expect(p.ledger('job.ended').map(({ status }) => status)).toEqual(['cancelled', 'cancelled']);
  });

  test('a worker without the pinned block leaves those jobs queued, and plays the others', async () => {
    const p = project(
      {
        'job.yaml': definition([step('mine')]),
        'hello.yaml': HELLO,
        ...block('mine', 'echo {}'),
        ...block('mine', 'echo {} # other', {}, 'theirs/mine'),
      },
      newQueue(),
    );
    const jobs = [await p.submit(), await p.submit()];
    await p.cplat('pipeline', 'submit', 'hello.yaml');
    expect(await p.cplat('player', '--blocks', 'misspelt')).toMatchObject({ code: 2, stdout: '' });
    expect(await p.cplat('player', '--json', '--jobs', 'all', '--blocks', p.shared)).toMatchObject({
      code: 2,
      json: { status: 'done', outputs: { result: { text: 'hello' } } },
      stderr: expect.stringMatching(/stays queued[\s\S]*not installed/),
    });
    expect((await p.cplat('player', '--blocks', 'theirs')).stderr).toContain('hash mismatch');
    expect(await p.show(jobs[0])).toMatchObject({ status: 'queued', failures: 0, crashes: 0 });
    expect((await p.cplat('player', '--jobs', 'all')).code).toBe(0);
    expect((await p.cplat('pipeline', 'jobs', '--status', 'done', '--json')).json).toHaveLength(3);
  });

  test('of two changes to a job at once, the second sees the first, and one ticket counts', async () => {
    const p = fleet();
    const [job, one, other] = [await p.submit(), new Jobs(await p.connect()), new Jobs(await p.connect())];
    const count = (it) => ({ ...it, failures: it.failures + 1 });
    await Promise.all([one.update(job, count), other.update(job, count)]);
    p.open();
    expect((await p.cplat('player', '--jobs', 'all', '--json')).json).toMatchObject({ status: 'done', failures: 2 });
    expect(p.marks('writes')).toHaveLength(1);
  });

  test('a record in a newer format is refused untouched', async () => {
    const p = fleet();
    const queue = await p.connect();
    await queue.write('job-a', '{"version":2}', { durable: false });
    await queue.enqueue('job-a');
    expect(await p.cplat('player')).toMatchObject({ code: 2, stderr: expect.stringContaining('Upgrade cplat') });
    expect([await queue.read('job-a'), await queue.hasWork()]).toEqual(['{"version":2}', true]);
  });

  test('a damaged record is kept, and stops no second player', async () => {
    const p = fleet();
    const queue = await p.connect();
    await queue.write('job-a', '{', { durable: false });
    await queue.enqueue('job-a');
    expect(await p.cplat('player')).toMatchObject({ code: 2, stderr: expect.stringContaining('is damaged') });
    expect([await queue.read('job-a'), await queue.hasWork()]).toEqual(['{', false]);
  });

  test('a mark of expiry that is swept before its record arrives is not lost', async () => {
    const p = fleet();
    const [job, queue] = [await p.submit(), await p.connect()];
    await queue.markExpiry(job, Date.now());
    await new Jobs(queue).sweep();
    const marked = [];
    await queue.sweep(Date.now() + 60_000, async (id) => void marked.push(id));
    expect(marked).toEqual([job]);
  });

  test('an idle player deletes data when its retention has passed', async () => {
    const p = fleet();
    const output = (retention, from) => ({ schema: {}, retention, from });
    const outputs = { brief: output('1ms', '${{ steps.file-template.text }}'), kept: output('1d', 'stays') };
    p.write({
      'job.yaml': definition([step('file-template', { template: '${{ inputs.a }}' })], {
        inputs: { a: { schema: {} } },
        outputs,
      }),
    });
    const { child, done } = p.start('player', '--wait', '--jobs', 'all');
    const job = await p.submit('--input', 'a=fleeting');
    const queue = await p.connect();
    await until(async () => !(await queue.read(job)).includes('fleeting'));
    child.kill('SIGTERM');
    await done;
    expect(await p.show(job)).toMatchObject({ status: 'done', outputs: { kept: 'stays' }, expired: ['brief'] });
    expect(p.stored()).not.toContain('fleeting');
    expect(p.ledger()[0].type).toBe('job.submitted');
  });

  if (kind === 'redis')
    test.each(['999', 'jobs'])('database %s is refused, and not taken for 0', async (name) => {
      await expect(openQueue('', newQueue().CPLAT_QUEUE.replace(/\d+$/, name))).rejects.toThrow(
        /DB index|with a database/,
      );
    });
});

describe.skipIf(missing('bwrap'))('a worker', () => {
  test('keeps the outputs that a finished write was made from, and rebuilds the workspace', async () => {
    const p = project();
    const scope = { filesystem: { write: [p.shared, 'workspace'] } };
    const once = `cd ${p.shared}; [ -e writes.seen ] || { touch writes.seen; exit 1; }; cat /workspace/note`;
    const steps = [
      step('file-template', { template: '{"note":1}', path: 'note' }),
      step('draw'),
      step('write', { id: '${{ steps.draw.id }}' }),
      step('flaky'),
      step('write-again', { id: '${{ steps.draw.id }}' }),
    ];
    const writer = (id) => block(id, `tee -a ${p.shared}/writes`, { scope: { filesystem: { write: [p.shared] } } });
    p.policy(scope);
    p.write({
      ...block('draw', `printf '{"id":"%s"}' $(cat /proc/sys/kernel/random/uuid)`),
      ...block('flaky', once, { scope }),
      ...writer('write'),
      ...writer('write-again'),
      'job.yaml': definition(steps, { scope, contract: { retries: 1 } }),
    });
    await p.submit();
    expect((await p.cplat('player')).code).toBe(0);
    const [first, ...rest] = p.marks('writes');
    expect(rest).toEqual([first]);
  });

  test('grants no credential without a policy', async () => {
    const p = project({
      'job.yaml': definition([step('file-template', { template: '' })], { scope: { credentials: ['KEY'] } }),
    });
    p.vault({ KEY: 'made-up-key' });
    await p.submit();
    expect((await p.cplat('player', '--json')).json.error).toMatch(/job.yaml:\d+: .*does not grant "KEY"/);
  });

  test('plays what was submitted, one job by default, and ends on an empty queue', async () => {
    const p = project({ 'job.yaml': HELLO });
    await p.submit();
    await p.submit();
    rmSync(join(p.dir, 'job.yaml'));
    for (const _ of [1, 2]) expect((await p.cplat('player', '--json')).json.outputs.result).toEqual({ text: 'hello' });
    expect(await p.cplat('player')).toMatchObject({ code: 0, stdout: '' });
  });

  test('gets no job from a submit that failed', async () => {
    const p = project({ 'job.yaml': HELLO });
    mkdirSync(join(p.state, 'ledger.jsonl'), { recursive: true });
    expect((await p.cplat('pipeline', 'submit', 'job.yaml')).code).toBe(1);
    expect(await (await openQueue(p.state, '')).hasWork()).toBe(false);
  });

  test('gives up on a job that keeps killing its players', async () => {
    const p = project({ 'job.yaml': HELLO });
    const job = await p.submit();
    const queue = await openQueue(p.state, '');
    await queue.write(job, JSON.stringify({ ...JSON.parse(await queue.read(job)), status: 'running', crashes: 2 }), {
      durable: false,
    });
    expect((await p.cplat('player', '--json')).json).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('3 players died'),
    });
  });
});

test.skipIf(missing('bwrap', 'redis-server'))(
  'a player that loses Redis stops its block when the lease lapses, and ends',
  async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    const link = await relay(redis.port);
    const p = project({
      ...block('slow', 'sleep 60'),
      'job.yaml': definition([step('slow')], { contract: { heartbeat: '100ms' } }),
    });
    await p.submit('--queue', redis.url);
    const { done } = p.start('player', '--queue', `redis://${link.host}`);
    // No timer fires between this entry and the block's start, so the block runs however late the cut comes.
    await until(() => p.ledger('job.started').length > 0);
    link.cut();
    expect(await done).toMatchObject({ stderr: expect.stringContaining('cannot be reached') });
    expect(p.ledger().slice(-2)).toMatchObject([{ type: 'lease.lost' }, { type: 'block.ended', exitCode: 137 }]);
  },
);

test('a queue that cannot be reached is refused, without its password', async () => {
  const p = project({ 'job.yaml': HELLO });
  const address = `redis://:made-up@${(await relay()).host}`;
  const { code, stderr } = await p.cplat('pipeline', 'submit', 'job.yaml', '--queue', address);
  expect([code, stderr]).toEqual([2, expect.stringContaining('cannot be reached')]);
  expect(stderr).not.toContain('made-up');
  expect(sameQueue({ queue: 'redis://a.test?password=made-up' })).not.toContain('made-up');
});
