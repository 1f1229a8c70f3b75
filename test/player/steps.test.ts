import { describe, expect, test } from 'vitest';
import { InstalledBlocks } from '../../src/player/blocks/installed.ts';
import { planOf } from '../../src/player/definition/plan.ts';
import { openQueue } from '../../src/player/queue/open.ts';
import {
  block,
  definition,
  missing,
  onBothQueues,
  project,
  service,
  sh,
  step,
  turnstile,
  until,
  WORKSPACE,
} from './rig.ts';

const OK = '${{ steps.test.ok }}';
const say = (id, template, more = {}) => ({ ...step('file-template', { template }), id, ...more });
const agent = (...tools) => ({ id: 'a', agent: { prompt: 'Why?', tools } });
const only = (from) => ({ out: { schema: {}, retention: '1d', from } });

test.each([
  ['text as a condition', [say('a', '', { if: '${{ steps.test.output }}' })], /\.if: .* of type string, but boolean/],
  ['code as a condition', [say('a', '', { unless: '${{ steps.test.exitCode == 0 }}' })], /\.unless: .*never code/],
  ['a word as an assertion', [{ id: 'a', assert: 'yes' }], /\.assert: must be one reference to a boolean/],
  ['an empty condition', [say('a', '', { if: null })], /\.if: must be one reference/],
  [
    'a skipped step as an input',
    [say('a', '', { if: OK }), say('b', '${{ steps.a.text }}')],
    /a, which may be skipped/,
  ],
  [
    'the same under the opposite',
    [say('a', '', { if: OK }), say('b', '${{ steps.a.text }}', { unless: OK })],
    /skipped/,
  ],
  ['a skipped step as a condition', [sh('a', '', { if: OK }), say('b', '', { if: '${{ steps.a.ok }}' })], /skipped/],
  ['a step of two kinds', [say('a', '', { approval: 'Go?' })], /"block" or "approval", not both/],
  ['a step of no kind', [{ id: 'a' }], /needs one of "block"/],
  ['a misspelt key of an agent', [{ id: 'a', agent: { ...agent('run-command@v1').agent, maxturns: 2 } }], /"maxTurns"/],
  ['a tool beyond the scope', [agent('gh-query@v1')], /tools\[0]: gh-query@v1 needs "api.github.com:443"/],
  ['a tool that is not installed', [agent('run-comand@v1')], /tools\[0]: .*Did you mean "run-command"/],
  ['two tools of one name', [agent('run-command@v1', 'run-command@v1')], /another tool is called/],
  ['a command that is a full agent', [step('run-command', { run: ['claude', '-p', 'hi'] })], /full agent/],
  ['a command as one text', [step('run-command', { run: 'npm test' })], /with\.run: .*array/],
])('pre-flight refuses %s, with its line', (_, steps, cause) => {
  const text = definition([sh('test', ''), ...steps], { scope: WORKSPACE, outputs: {} });
  const plan = () => planOf({ path: 'job.yaml', text }, new InstalledBlocks('/nowhere'));
  expect(plan).toThrow(cause);
  expect(plan).toThrow(/^job.yaml:\d\d: .*steps\[[12]]/);
});

test('the built-in blocks keep the hashes that queued jobs have pinned', () => {
  expect(new InstalledBlocks('/nowhere').find('clone-repo@v1').hash).toBe(
    '63b3ca68012bccb0557f8bdc24e288e4903a329abb89cd0f4bf26420dc4c78bb',
  );
});

test('an address names one file under pipelines/', async () => {
  const text = definition([say('a', 'hi')]);
  const p = project({ 'pipelines/deep/any.yml': text, 'pipelines/two.yaml': text.replace('version: 1', 'version: 2') });
  const check = (address) => p.cplat('pipeline', 'check', address);
  expect((await check('job@v1')).stdout).toMatch(/^job@v1 sha256:/);
  expect(await check('job@v3')).toMatchObject({ code: 2, stderr: expect.stringContaining('There is job@v1, job@v2') });
  p.write({ 'pipelines/pasted.yaml': `\`\`\`yaml\n${text.replace('version: 1', 'version: 3')}` });
  expect((await check('job@v3')).stderr).toContain('cplat pipeline check pipelines/pasted.yaml');
  p.write({ 'pipelines/copy.yaml': `\uFEFF${text.replaceAll('\n', '\r\n')}` });
  expect(await check('job@v1')).toMatchObject({ code: 2, stderr: expect.stringMatching(/copy.yaml and .*any.yml/) });
});

describe.skipIf(missing('bwrap'))('a job played by hand', () => {
  test('that is given no boolean for a condition runs no step', async () => {
    const steps = [say('a', ''), say('b', '', { if: '${{ inputs.go }}' })];
    const p = project({ 'job.yaml': definition(steps, { inputs: { go: { schema: {} } }, outputs: {} }) });
    expect(await p.run('--input', 'go=no')).toMatchObject({ code: 2, stderr: expect.stringMatching(/:\d+: .*"no"/) });
    expect(p.ledger()).toEqual([]);
  });

  test('waits with exit 3, and goes on here with its files', async () => {
    const steps = [sh('make', 'echo $$-$(date +%N) | tee id'), { id: 'ask', approval: 'Go?' }, sh('use', 'cat id')];
    const outputs = only('${{ steps.make.output }}${{ steps.use.output }}');
    const p = project({ 'job.yaml': definition(steps, { scope: WORKSPACE, outputs }) });
    const { code, json } = await p.run();
    expect([code, json.status, json.approval]).toEqual([3, 'waiting', { step: 'ask', question: 'Go?' }]);
    expect((await p.cplat('pipeline', 'approve', json.job, '--here', '--json')).json.outputs.out).toMatch(/^(.+\n)\1$/);
  });

  test('does not wait with a credential in its files', async () => {
    const scope = { ...WORKSPACE, credentials: ['KEY'] };
    const p = project({
      ...block('leave', 'echo "$KEY" > /workspace/.npmrc; echo {}', { scope }),
      'job.yaml': definition([step('leave'), { id: 'ask', approval: 'Go?' }, sh('use', 'ls')], { scope }),
    });
    p.vault({ KEY: 'made-up-key' });
    expect((await p.run()).json).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('holds a credential'),
    });
  });

  test('replays the same although its timings differ, and shows any other difference', async () => {
    const steps = [sh('test', 'echo "passed in 1.$(date +%N)s"'), sh('draw', 'echo "id $(date +%N)"')];
    const p = project({ 'job.yaml': definition(steps, { scope: WORKSPACE }) });
    const { job, outputs } = (await p.run()).json;
    expect((await p.cplat('pipeline', 'replay', job, '--json')).json.firstDifference).toMatchObject({
      step: 'draw',
      values: [{ path: 'output', recorded: outputs.result.output, replayed: expect.stringMatching(/^id \d+/) }],
    });
  });

  test('answers to status, logs, approve and deny', async () => {
    const p = project({
      'job.yaml': definition([sh('test', 'echo said'), { id: 'ask', approval: 'Go?' }], { scope: WORKSPACE }),
    });
    const [{ job }, other] = [(await p.run()).json, (await p.run()).json];
    expect((await p.cplat('status', job, '--json')).json.status).toBe('waiting');
    expect((await p.cplat('logs', job)).stdout).toMatch(/^ +said$/m);
    expect((await p.cplat('approve', job, '--json')).json.status).toBe('queued');
    expect((await p.cplat('deny', other.job, '--reason', 'late', '--json')).json.error).toMatch(/denied by .*: late/);
  });
});

onBothQueues((newQueue) => {
  const replayed = async (p, job) => (await p.cplat('pipeline', 'replay', job, '--json')).json.status;

  test('red tests skip what they should, fail the job, and are run again by a retry', async () => {
    let exit = 1;
    const verdict = await service(() => exit);
    const steps = [
      sh('test', `node -e "fetch('${verdict.url}').then((r)=>r.json()).then(process.exit)"`),
      say('green', 'Green', { if: OK }),
      say('red', 'Exit ${{ steps.test.exitCode }}', { unless: OK }),
      say('more', '${{ steps.red.text }}!', { unless: OK }),
      { id: 'gate', assert: OK, message: 'The tests ended with ${{ steps.test.exitCode }}.' },
    ];
    const scope = { ...WORKSPACE, network: [verdict.host] };
    const p = project({ 'job.yaml': definition(steps, { scope, outputs: only(OK) }) }, newQueue());
    p.policy(scope);
    p.start('player', '--wait', '--jobs', '2');
    const { code, json } = await p.cplat('pipeline', 'submit', 'job.yaml', '--wait', '--json');
    const ran = ({ steps }) => steps.filter(({ outputHash }) => outputHash).map(({ id }) => id);
    expect([code, json.error, ran(json)]).toEqual([
      1,
      expect.stringContaining('ended with 1.'),
      ['test', 'red', 'more'],
    ]);
    expect(await replayed(p, json.job)).toBe('same');

    exit = 0;
    const again = await p.cplat('pipeline', 'retry', json.job, '--wait', '--json');
    expect([again.code, ran(again.json)]).toEqual([0, ['test', 'green', 'gate']]);
    expect((await p.cplat('pipeline', 'retry', json.job)).code).toBe(2);
  });

  test('a refused job is retried', async () => {
    const scope = { network: ['a.test'] };
    const p = project({ 'job.yaml': definition([say('a', 'hi')], { scope }) }, newQueue());
    const job = await p.submit();
    expect(await p.cplat('player', '--json')).toMatchObject({ code: 2, json: { status: 'refused' } });
    p.policy(scope);
    await p.cplat('pipeline', 'retry', job);
    expect((await p.cplat('player', '--json')).json).toMatchObject({ job, status: 'done' });
  });

  test('a waiting job holds no worker, and ships the files that were approved although a worker dies', async () => {
    const gate = await turnstile();
    const make =
      'mkdir d; date +%N | tee d/id; chmod 500 d; ln -s /workspace/d/id link; head -c 9000000 /dev/urandom > big; cksum big';
    const steps = [
      sh('make', make),
      { id: 'ask', approval: 'Ship ${{ steps.make.output }}?' },
      sh('ship', `${gate.wait}; cat link; cksum big`),
    ];
    const scope = { ...WORKSPACE, network: [gate.host] };
    const p = project({ 'job.yaml': definition(steps, { scope, contract: { heartbeat: '1s' } }) }, newQueue());
    p.policy(scope);
    const job = await p.submit();
    const { code, json } = await p.cplat('player', '--json');
    expect([code, json.status, (await p.cplat('player')).code]).toEqual([3, 'waiting', 0]);

    await p.cplat('pipeline', 'approve', job);
    expect((await p.cplat('pipeline', 'deny', job)).code).toBe(2);
    await p.killPlayerWhen(async () => gate.requests.length > 0 && (await p.show(job)).running?.step === 'ship');
    gate.open();
    const { outputs, crashes } = (await p.cplat('player', '--json')).json;
    expect([`Ship ${outputs.result.output}?`, crashes]).toEqual([json.approval.question, 1]);
    await using queue = await openQueue(p.state, p.env.CPLAT_QUEUE ?? '');
    const { key } = JSON.parse(await queue.read(job)).recording.files;
    expect(await queue.readPart(job, `${key}.0`)).toBeUndefined();
  });

  test('an approved job replays without asking, and a denied or cancelled one ends', async () => {
    const steps = [sh('make', 'echo a > a'), { id: 'ask', approval: 'Go?' }, sh('use', 'cat a')];
    const p = project({ 'job.yaml': definition(steps, { scope: WORKSPACE }) }, newQueue());
    const jobs = [await p.submit(), await p.submit(), await p.submit()];
    await p.cplat('player', '--jobs', 'all');
    for (const [index, verb] of ['approve', 'deny', 'cancel'].entries()) await p.cplat('pipeline', verb, jobs[index]);
    expect((await p.cplat('player', '--jobs', 'all', '--json')).json).toMatchObject({ job: jobs[0], status: 'done' });
    expect(await replayed(p, jobs[0])).toBe('same');
    for (const job of jobs.slice(1)) expect(await p.show(job)).toMatchObject({ status: 'cancelled', steps: [{}] });
  });

  test.each([
    ['its input', { id: '${{ steps.name.output }}' }, []],
    ['the workspace', {}, ['workspace']],
  ])('a write that was made from another build, through %s, fails the job for good', async (_, input, read) => {
    const gate = await turnstile();
    const p = project({}, newQueue());
    const scope = { network: [gate.host], filesystem: { write: ['workspace', p.shared] } };
    p.policy(scope);
    p.write({
      ...block('ticket', `echo >> ${p.shared}/tickets; echo {}`, {
        scope: { filesystem: { read, write: [p.shared] } },
      }),
      'job.yaml': definition(
        [sh('build', 'date +%N > id'), sh('name', 'cat id'), step('ticket', input), sh('ship', gate.wait)],
        {
          scope,
          contract: { heartbeat: '1s', retries: 1 },
        },
      ),
    });
    const job = await p.submit();
    await p.killPlayerWhen(() => gate.requests.length > 0);
    gate.open();
    expect((await p.cplat('player')).code).toBe(1);
    expect((await p.show(job)).error).toMatch(/Step ticket .*input has changed.*step name has run again/);
    expect([p.marks('tickets').length, gate.requests.length]).toEqual([1, 1]);
  });

  test('a command that is cut short by a shutdown is no verdict, and one that left no files is not repeated', async () => {
    const [hook, gate] = [await service(), await turnstile()];
    const scope = { ...WORKSPACE, network: [hook.host, gate.host] };
    const steps = [sh('tell', `node -e "fetch('${hook.url}')"`), sh('test', gate.wait)];
    const p = project({ 'job.yaml': definition(steps, { scope }) }, newQueue());
    p.policy(scope);
    await p.submit();
    const { child, done } = p.start('player');
    await until(() => gate.requests.length > 0);
    child.kill('SIGTERM');
    await done;
    gate.open();
    expect([(await p.cplat('player', '--json')).json.outputs.result.ok, hook.requests.length]).toEqual([true, 1]);
  });

  test('show tells another machine what happened', async () => {
    const env = { CPLAT_QUEUE: project().shared, ...newQueue() };
    const p = project({ ...block('noisy', 'echo careful >&2; echo {}'), 'job.yaml': definition([step('noisy')]) }, env);
    const job = await p.submit();
    await p.cplat('player');
    const shown = await project({}, env).show(job);
    expect(shown.steps).toMatchObject([{ stderr: 'careful', worker: expect.stringMatching(/:\d+$/) }]);
    expect(shown.audit).toMatchObject(p.ledger());
  });
});
