import { describe, expect, onTestFinished, test } from 'vitest';
import { startModel, textIn } from '../support/model.ts';
import { block, definition, missing, onBothQueues, project, service, sh, turnstile, WORKSPACE } from './rig.ts';

const call = (name, input) => ({ tool: { name, input } });
const shell = (script) => call('run-command', { run: ['sh', '-c', script] });
const agent = (tools, more = {}) => ({ id: 'fix', agent: { prompt: 'Why is it red?', tools, ...more } });

/** A project whose model gives the nth of `replies` on the nth turn of any conversation. */
async function withModel(replies, env = {}) {
  const requests = [];
  const model = await startModel(({ body }) => {
    requests.push(body);
    return replies[(body.messages.length - 1) / 2] ?? replies.at(-1);
  });
  onTestFinished(model.close);
  const told = () =>
    requests
      .at(-1)
      .messages.filter(({ role }) => role === 'user')
      .slice(1)
      .map(textIn);
  return { ...project({}, { ANTHROPIC_BASE_URL: model.url, CI: 'true', ...env }), requests, told };
}

describe.skipIf(missing('bwrap'))('an agent step', () => {
  test('has only its tools, each in its own scope, and cannot steer a credential', async () => {
    const [github, other] = [await service(() => [{ number: 7 }]), await service()];
    const p = await withModel([
      call('Bash', { command: 'env' }),
      call('run-command', { run: 'env' }),
      call('gh-query', { path: '/a', url: other.url }),
      call('gh-query', { path: '/a' }),
      shell('echo "[$GITHUB_TOKEN$ANTHROPIC_API_KEY]" \'${{ inputs }}\''),
      { text: 'Issue 7.' },
    ]);
    const tools = ['run-command@v1', { block: 'gh-query@v1', with: { url: github.url } }];
    const scope = { ...WORKSPACE, network: [github.host, other.host], credentials: ['GITHUB_TOKEN'] };
    p.vault({ GITHUB_TOKEN: 'made-up-token' });
    p.write({ 'job.yaml': definition([agent(tools)], { scope }) });
    const { job, outputs } = (await p.run()).json;

    expect(outputs.result).toEqual({ text: 'Issue 7.' });
    expect(p.requests[0].tools.map(({ name, input_schema }) => [name, 'url' in input_schema.properties])).toEqual([
      ['run-command', false],
      ['gh-query', false],
    ]);
    const said = [
      'no such tool',
      "does not fit the block's schema",
      'set by the pipeline',
      '"number":7',
      '[] ${{ inputs }}',
    ];
    expect(p.told()).toEqual(said.map((text) => expect.stringContaining(text)));
    expect([github.requests[0].headers.authorization, other.requests]).toEqual(['Bearer made-up-token', []]);
    expect(p.ledger('block.ended').map(({ step }) => step)).toEqual([
      'fix.1',
      'fix.2',
      'fix.3',
      'fix.4',
      'fix.5',
      'fix',
    ]);
    const tokens = { input: 600, output: 120 };
    expect(await p.show(job)).toMatchObject({ tokens, steps: [{ tokens, calls: Array(5).fill({}) }] });
    expect((await p.cplat('pipeline', 'replay', job, '--json')).json.status).toBe('same');
    expect([p.requests.length, github.requests.length]).toEqual([6, 1]);
  });

  test.each([
    [{ maxTurns: 3 }, 'limit of 3 turns', 3],
    [{ maxTokens: 200 }, 'limit of 200 tokens', 2],
  ])('fails the job at %j, and starts afresh on a retry', async (limit, message, turns) => {
    const p = await withModel([call('file-template', { template: 'again' })]);
    p.write({ 'job.yaml': definition([agent(['file-template@v1'], limit)]) });
    const { code, json } = await p.run();
    expect([code, json.error, p.requests.length]).toEqual([1, expect.stringContaining(message), turns]);
    await p.cplat('pipeline', 'retry', json.job, '--here');
    expect(p.requests).toHaveLength(2 * turns);
  });

  test('is replayed call by call', async () => {
    const p = await withModel([call('count', {}), { text: 'One.' }]);
    p.write({ ...block('count', `echo '{"n":1}'`), 'job.yaml': definition([agent(['count@v1'])]) });
    const { job } = (await p.run()).json;
    p.write(block('count', `echo '{"n":2}'`));
    expect((await p.cplat('pipeline', 'replay', job, '--json')).json.firstDifference).toMatchObject({
      step: 'fix.1',
      values: [{ path: 'n', recorded: 1, replayed: 2 }],
    });
  });
});

onBothQueues((newQueue) => {
  async function killedAt(replies, gate, after = []) {
    const p = await withModel(replies, newQueue());
    const scope = { network: [gate.host], filesystem: { write: ['workspace', p.shared] } };
    p.policy(scope);
    p.write({
      ...block('note', `echo >> ${p.shared}/notes; echo {}`, { scope: { filesystem: { write: [p.shared] } } }),
      'job.yaml': definition([agent(['run-command@v1', 'note@v1']), ...after], {
        scope,
        contract: { heartbeat: '1s' },
      }),
    });
    await p.submit();
    await p.killPlayerWhen(() => gate.requests.length > 0);
    gate.open();
    return { ...p, job: (await p.cplat('player', '--json')).json };
  }

  test('an agent whose worker dies gets its files back, and pays and writes once', async () => {
    const gate = await turnstile();
    const p = await killedAt(
      [shell('echo mended > a'), call('note', {}), shell(`${gate.wait}; cat a`), { text: 'Done.' }],
      gate,
    );
    expect([p.job.status, p.requests.length, p.marks('notes').length]).toEqual(['done', 4, 1]);
    expect(p.told().at(-1)).toContain('mended');
  });

  test("a later step gets a finished agent's files back", async () => {
    const gate = await turnstile();
    const replies = [shell('date +%N'), shell('echo mended > a'), { text: 'Done.' }];
    const p = await killedAt(replies, gate, [sh('test', `${gate.wait}; cat a`)]);
    expect([p.job.outputs.result.output, p.requests.length]).toEqual(['mended\n', 3]);
  });

  test('an agent that has written about files which then come out otherwise fails the job', async () => {
    const gate = await turnstile();
    const p = await killedAt([shell('date +%N | tee a'), call('note', {}), shell(gate.wait), { text: 'Done.' }], gate);
    expect([p.job.error, p.marks('notes').length]).toEqual([expect.stringContaining('fix.1 has run again'), 1]);
  });
});
