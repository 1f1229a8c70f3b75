import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/host/process/programs.ts';
import { PROJECT, scratchMachine } from '../support/machine.ts';
import { startModel, textIn } from '../support/model.ts';
import { definition, gitHost, missing, nodeBlock, project, service, startRedis, step } from './rig.ts';

const example = (path) => join(PROJECT, 'examples', path);

/** The example as it ships, with loopback stand-ins for GitHub, the model and Warp. */
async function playDigest(command?, queue?) {
  const github = await service(({ url }, response) => {
    const number = url === '/page2' ? 2 : 1;
    if (number === 1) response.setHeader('link', `<${github.url}/page2>; rel="next"`);
    return {
      total_count: 2,
      items: [{ number, title: `Zoë's {{bug}} \${{ inputs.repo }} ${number}`, html_url: `u${number}`, body: 'unread' }],
    };
  });
  const warp = await service(() => ({ id: 41 }));
  const prompts = [];
  const model = await startModel(({ body }) => prompts.push(textIn(body.messages)) && { text: 'Two bugs.' });
  onTestFinished(model.close);
  const local = (path) =>
    readFileSync(example(path), 'utf8')
      .replaceAll('https://', 'http://')
      .replaceAll('api.github.com', github.host)
      .replaceAll('warp.example.com', warp.host);
  const files = { 'job.yaml': local('pipelines/issue-digest.yaml'), 'player.yaml': local('player.yaml') };
  const p = project(
    files,
    { ANTHROPIC_BASE_URL: model.url, CI: 'true', ...(queue && { CPLAT_QUEUE: queue }) },
    command,
  );
  p.vault({ GITHUB_TOKEN: 'made-up-github', WARP_TOKEN: 'made-up-warp' });

  const job = await p.submit('--input', 'repo=o/r', '--input', 'since=2026-01-01');
  expect(await p.cplat('player', '--policy', 'player.yaml')).toMatchObject({ code: 0, stderr: '' });

  const digest =
    "Two bugs.\n\n- #1 Zoë's {{bug}} ${{ inputs.repo }} 1 (u1)\n- #2 Zoë's {{bug}} ${{ inputs.repo }} 2 (u2)\n";
  expect((await p.show(job)).outputs).toEqual({ digest, item: { id: 41 } });
  expect(github.requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill('Bearer made-up-github'));
  expect(prompts).toEqual([expect.stringContaining('"number":2')]);
  expect(warp.requests).toMatchObject([
    { method: 'POST', url: '/api/v1/items', headers: { authorization: 'Bearer made-up-warp' } },
  ]);
  expect(JSON.parse(warp.requests[0].body)).toEqual({
    title: '2 new issues in o/r since 2026-01-01',
    description: digest,
    repo: 'o/r',
    tags: ['digest'],
  });
  expect(p.stored()).not.toContain('made-up');
}

const testOf = (name, call, result) =>
  `require('node:test')('${name}', () => require('node:assert').equal(require('../${name}.js').${call}, ${result}));\n`;
const ADDER = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'add.js': 'exports.add = (a, b) => a + b;\n',
  'test/add.test.js': testOf('add', 'add(2, 3)', 5),
};

async function proveBranches(command?) {
  const p = project({}, {}, command);
  const host = await gitHost(p);
  host.commit(ADDER);
  host.commit(
    { 'twice.js': 'exports.twice = (a) => a + a;\n', 'test/twice.test.js': testOf('twice', 'twice(4)', 8) },
    'good',
  );
  host.commit({ 'add.js': 'exports.add = (a, b) => a * b;\n' }, 'bad');
  const text = readFileSync(example('pipelines/prove-branch.yaml'), 'utf8');
  p.write({ 'job.yaml': text.replace('https://github.com', host.url).replace('github.com', host.host) });
  const prove = (branch) => p.run('--input', 'repo=o/r', '--input', `branch=${branch}`);
  expect(await prove('good')).toMatchObject({
    stderr: '',
    json: { outputs: { report: expect.stringMatching(/proved[\s\S]*twice/i) } },
  });
  expect(await prove('bad')).toMatchObject({ code: 1, stderr: expect.stringMatching(/Step proved .*o\/r: bad/) });
}

/** A built-in block leaves TLS to the proxy, and a user's block tunnels through it. Both must check the certificate. */
async function speakTls(command?) {
  const p = project({}, {}, command);
  const [key, cert] = [join(p.shared, 'key.pem'), join(p.shared, 'cert.pem')];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const big = 'é'.repeat(500_000);
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) =>
    response.end(`["${big}"]`),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const [name, address] = ['localhost', '127.0.0.1'].map((host) => `${host}:${server.address().port}`);
  const tunnel = `const[http,tls,{once},{text}]=await Promise.all(['http','tls','events','stream/consumers'].map((m)=>import(m)));
      const[,socket]=await once(http.request(process.env.HTTPS_PROXY,{method:'CONNECT',path:'${name}'}).end(),'connect');
      const secure=tls.connect({socket,servername:'localhost',ca:input.ca});secure.write('GET / HTTP/1.0\\r\\n\\r\\n');
      return{same:(await text(secure)).endsWith(JSON.stringify(input.items))}`;
  const scope = { network: [name, address], credentials: ['WARP_TOKEN'] };
  p.policy({ ...scope, privateHosts: [name] });
  p.vault({ WARP_TOKEN: 'made-up-warp' });
  p.env.NODE_EXTRA_CA_CERTS = cert;
  p.write({ 'job.yaml': definition([step('warp-add', { url: `https://${address}`, title: 'a' })], { scope }) });
  expect((await p.run()).json.error).toMatch(/altname|certificate/i);

  const steps = [
    step('gh-query', { url: `https://${name}`, path: '/' }),
    step('tunnel', { ca: readFileSync(cert, 'utf8'), items: '${{ steps.gh-query.items }}' }),
  ];
  p.write({ ...nodeBlock('tunnel', tunnel, { scope: { network: [name] } }), 'job.yaml': definition(steps, { scope }) });
  expect(await p.run()).toMatchObject({ stderr: '', json: { outputs: { result: { same: true } } } });
}

test.skipIf(missing('bwrap', 'openssl'))('blocks speak TLS through the proxy', () => speakTls());

describe.skipIf(missing('bwrap'))('the examples', () => {
  test('run offline with one command', async () => {
    const { cplat } = project();
    expect((await cplat('pipeline', 'run', example('pipelines/shout.yaml'))).stdout).toContain(
      'greeting: Hello, world!',
    );
    expect(
      (await cplat('pipeline', 'run', example('pipelines/word-count.yaml'), '--input', 'text=a b')).stdout,
    ).toContain('words: 2');
  });

  test('the issue digest runs through the queue', () => playDigest());

  test('a branch is proved, and a broken one fails the job', () => proveBranches());

  test("the manual's pipeline clones, tests, mends, tests again and waits", async () => {
    const model = await startModel(({ body }) =>
      body.messages.length > 1
        ? { text: 'Mended.' }
        : { tool: { name: 'run-command', input: { run: ['sed', '-i', 's/-/+/', 'repo/add.js'] } } },
    );
    onTestFinished(model.close);
    const p = project({}, { ANTHROPIC_BASE_URL: model.url });
    const host = await gitHost(p);
    host.commit({ ...ADDER, 'add.js': 'exports.add = (a, b) => a - b;\n' });
    const [, text] = /```yaml\n([^`]+)/.exec(readFileSync(join(PROJECT, 'docs/player.md'), 'utf8'));
    p.write({
      'pipelines/a.yaml': text.replace('github.com', host.host).replace('{ repo: "', `{ url: "${host.url}", repo: "`),
    });
    const { code, json } = await p.cplat('pipeline', 'run', 'mend@v1', '--input', 'repo=o/r', '--json');
    expect([code, json.error]).toEqual([3, undefined]);
    expect((await p.cplat('pipeline', 'approve', json.job, '--here')).stdout).toMatch(/done[\s\S]*pass 1/);
    expect((await p.cplat('pipeline', 'replay', json.job, '--json')).json.firstDifference).toBeNull();
  });
});

test.skipIf(missing('bwrap', 'redis-server'))(
  'the Node build reaches Redis and the model with no package beside it',
  async () => {
    using alone = scratchMachine();
    for (const name of ['package.json', 'dist']) {
      cpSync(join(PROJECT, name), join(alone.root, name), {
        recursive: true,
        filter: (path) => !path.endsWith('dist/cplat'),
      });
    }
    const redis = await startRedis();
    onTestFinished(redis.stop);
    await playDigest(() => [process.execPath, join(alone.root, 'dist/cli.js')], redis.url);
  },
);

describe.skipIf(missing('bwrap', 'redis-server', 'openssl'))('the compiled binary', () => {
  const build = scratchMachine();
  const binary = join(build.root, 'cplat');
  beforeAll(
    () =>
      void execFileSync(process.execPath, ['scripts/build-binary.ts', `--outfile=${binary}`], {
        cwd: PROJECT,
        env: build.env,
        stdio: 'pipe',
      }),
  );
  afterAll(build.remove);

  test('plays the issue digest from Redis in a root with no shell, git, gh, claude or node', async () => {
    const bwrap = findProgram('bwrap');
    const libraries = new Set(execFileSync('ldd', [binary, bwrap], { encoding: 'utf8' }).match(/\/\S+(?= \(0x)/g));
    const files = [
      ...[...libraries].map((path) => [path, path]),
      [binary, '/usr/bin/cplat'],
      [bwrap, '/usr/bin/bwrap'],
    ];
    // A proc that is mounted anew inside needs a whole one outside, which --proc would partly cover.
    const root = [
      '--unshare-user',
      '--die-with-parent',
      '--bind',
      '/proc',
      '/proc',
      '--dev',
      '/dev',
      '--dir',
      '/tmp',
      ...files.flatMap((pair) => ['--ro-bind', ...pair]),
    ];
    expect(() => execFileSync(bwrap, [...root, '/bin/sh'], { stdio: 'pipe' })).toThrow(/No such file/);

    const redis = await startRedis();
    onTestFinished(redis.stop);
    await playDigest((scratch) => [bwrap, ...root, '--bind', scratch, scratch, '/usr/bin/cplat'], redis.url);
  });

  test('proves a branch from inside a block', () => proveBranches(() => [binary]));

  test('speaks TLS through the proxy', () => speakTls(() => [binary]));

  test('carries the corpus of the built-in blocks', async () => {
    const { json } = await project({}, {}, () => [binary]).cplat('block', 'test', '--json');
    expect([json.cases.filter(({ passed }) => !passed), json.passed > 20]).toEqual([[], true]);
  });
});
