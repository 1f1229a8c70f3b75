import { randomInt } from 'node:crypto';
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../support/machine.ts';
import {
  block,
  definition,
  isRunning,
  missing,
  nodeBlock,
  project,
  service,
  sh,
  step,
  until,
  WORKSPACE,
} from './rig.ts';

const SECRET = 'a made-up "secret"/value';

describe.skipIf(missing('bwrap'))('a block', () => {
  test('has its declared files and no others', async () => {
    const p = project({ 'private.txt': '' }, { OPERATOR_SETTING: 'mine' });
    writeFiles(p.shared, { 'in/a': '', 'other/b': '' });
    const scope = { filesystem: { read: [join(p.shared, 'in')] } };
    const look = `const can=(f)=>{try{f();return true}catch{return false}};return{env:Object.keys(process.env).sort(),
      read:input.read.filter((f)=>can(()=>fs.readFileSync(f))),write:input.write.filter((f)=>can(()=>fs.writeFileSync(f,'')))}`;
    const read = [
      join(p.shared, 'in/a'),
      join(p.shared, 'other/b'),
      join(p.dir, 'private.txt'),
      join(p.home, '.gitconfig'),
      '/workspace/w',
      'cases/c.yaml',
    ];
    p.policy({ filesystem: { read: [p.shared] } });
    p.write({
      ...nodeBlock('look', look, { scope }),
      'blocks/look/cases/c.yaml': '',
      'job.yaml': definition(
        [
          step('file-template', { template: '', path: 'w' }),
          step('look', { read, write: [read[0], 'main.mjs', '/new', '/dev/new', '/dev/shm/new', '/tmp/new'] }),
        ],
        { scope: { filesystem: { ...scope.filesystem, write: ['workspace'] } } },
      ),
    });
    expect((await p.run()).json.outputs.result).toEqual({
      read: [read[0]],
      write: ['/dev/shm/new', '/tmp/new'],
      env: ['CPLAT_CONTEXT', 'CPLAT_IDEMPOTENCY_KEY', 'HOME', 'LANG', 'LOGNAME', 'PATH', 'PWD', 'USER'],
    });
    expect(readdirSync(join(p.state, 'workspaces'))).toEqual([]);
  });

  test('gets no path that the policy does not grant, even through a link', async () => {
    const p = project();
    symlinkSync(p.home, join(p.shared, 'link'));
    p.write({
      ...block('peek', 'echo {}', { scope: { filesystem: { read: [join(p.shared, 'link')] } } }),
      'job.yaml': definition([step('peek')], { scope: { filesystem: { read: [p.shared] } } }),
    });
    expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/job.yaml:\d+: .*does not grant/) });
    p.policy({ filesystem: { read: [p.shared] } });
    expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining(`does not grant "${p.home}"`) });
  });

  test('shares the workspace with later steps, in any language', async () => {
    const p = project({
      ...block('show', '#!/bin/sh\necho "{\\"text\\":\\"$(cat "$CPLAT_WORKSPACE/d/a")\\"}"', {
        run: ['./main'],
        scope: { filesystem: { read: ['workspace'] } },
      }),
      'job.yaml': definition([step('file-template', { template: 'passed on', path: 'd/a' }), step('show')], {
        scope: WORKSPACE,
      }),
    });
    expect((await p.run()).json.outputs.result).toEqual({ text: 'passed on' });
  });

  test.each([[[]], [['a.test']]])(
    'has localhost, a user and the PATH of its player, with the hosts %j',
    async (network) => {
      const look = `const s=require('http').createServer((_,r)=>r.end('up')).listen(0,async()=>{
      const said=await(await fetch('http://localhost:'+s.address().port)).text();
      console.log(JSON.stringify({said,user:require('os').userInfo().username,node:process.version,tool:process.argv[1]}));process.exit()})`;
      const script = `node -e "${look}" "$(tool)"`;
      const p = project({
        ...block('look', script, { scope: { network } }),
        'job.yaml': definition([step('look'), sh('command', script)], {
          scope: { ...WORKSPACE, network },
          outputs: {
            all: { schema: {}, retention: '1d', from: '${{ steps.look }}\n${{ steps.command.output }}' },
          },
        }),
      });
      writeFiles(p.bin, { tool: '#!/bin/sh\necho mine' });
      const seen = { said: 'up', user: userInfo().username, node: process.version, tool: 'mine' };
      expect((await p.run()).json.outputs.all).toBe(`${JSON.stringify(seen)}\n`.repeat(2));
    },
  );

  test('that is a command has the hosts of the pipeline, and none of its credentials or other paths', async () => {
    const open = await service(() => 'reached');
    const p = project({ 'private.txt': '' });
    const scope = { credentials: ['KEY'], network: [open.host], filesystem: { write: ['workspace', p.shared] } };
    const paths = [join(p.home, '.config'), p.shared, p.dir, '/usr/src', '/usr/local/etc'];
    const script = `node -e "fetch('${open.url}').then((r)=>r.text()).then(console.log)"; ls -d ${paths.join(' ')} 2>/dev/null; echo "$KEY$ANTHROPIC_API_KEY"`;
    p.policy(scope);
    p.vault({ KEY: SECRET });
    p.write({ 'job.yaml': definition([sh('look', script)], { scope }) });
    expect((await p.run()).json.outputs.result.output).toBe('"reached"\n\n');
  });

  test('reaches its declared hosts and no others', async () => {
    const [open, shut] = [await service(), await service()];
    // An agent of its own ignores the proxy variables, which Node's default one and its fetch follow.
    const probe = `const http=await import('node:http');const proxy=new URL(process.env.HTTP_PROXY);
      const via=(method,path)=>new Promise((done)=>http.request({host:proxy.hostname,port:proxy.port,method,path,agent:new http.Agent()})
        .on('response',(r)=>done(r.resume().statusCode)).on('connect',(r,socket)=>{socket.destroy();done(r.statusCode)}).end());
      const direct=(host)=>new Promise((done)=>http.get('http://'+host,{agent:new http.Agent()})
        .on('response',(r)=>done(r.resume().statusCode)).on('error',()=>done('no route')));
      const results=[];for(const host of input.hosts)results.push([await via('GET','http://'+host),await via('CONNECT',host),
        await fetch('http://'+host).then((r)=>r.status,()=>'refused'),await direct(host)]);return{results}`;
    const name = `localhost:${shut.port}`;
    const p = project({
      ...nodeBlock('probe', probe, { scope: { network: [open.host, name] } }),
      'job.yaml': definition([step('probe', { hosts: [open.host, shut.host, name] })], {
        scope: { network: [open.host, shut.host, name] },
      }),
    });
    expect((await p.run()).json.outputs.result.results).toEqual([
      [200, 200, 200, 200],
      [403, 403, 'refused', 'no route'],
      [403, 403, 403, 'no route'],
    ]);
    expect(shut.requests).toEqual([]);
    expect(p.ledger('egress.denied')).toMatchObject([
      { host: shut.host },
      { host: name, reason: expect.stringContaining('private address') },
    ]);

    p.policy({ network: [open.host, shut.host, name], privateHosts: [name] });
    expect((await p.run()).json.outputs.result.results[2]).toEqual([200, 200, 200, 'no route']);
  });

  test('has only its own credentials, and cannot pass them on or have them stored', async () => {
    const scope = { credentials: ['deploy-key'] };
    const p = project({
      ...nodeBlock(
        'holder',
        'const k=process.env.DEPLOY_KEY;return{length:k.length,k,[k]:btoa(k),url:encodeURIComponent(k)}',
        { scope },
      ),
      ...nodeBlock('other', 'return{input,key:process.env.DEPLOY_KEY??null}'),
      ...block('teller', 'echo "bad key $DEPLOY_KEY" >&2; exit 3', { scope }),
      'job.yaml': definition([step('holder'), step('other', { got: '${{ steps.holder }}' })], { scope }),
      'fails.yaml': definition([step('teller')], { scope }),
    });
    expect(await p.run()).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/job.yaml:\d+: .*deploy-key is not in the vault/),
    });
    p.vault({ 'deploy-key': SECRET });
    const hidden = '[redacted]';
    expect((await p.run()).json.outputs.result).toEqual({
      key: null,
      input: { got: { length: SECRET.length, k: hidden, [hidden]: hidden, url: hidden } },
    });
    const failed = await p.cplat('pipeline', 'run', 'fails.yaml');
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('bad key [redacted]') });
    expect(p.stored()).not.toContain('made-up');
    expect(p.ledger('credentials.released')).toHaveLength(2);
  });

  test.each([
    ['memory', 'tail /dev/zero', { limits: { memory: '32MB' } }, 'memory limit of 32 MB'],
    ['output', 'yes', { limits: { output: '64KB' } }, 'output limit of 64 KB'],
    ['time', 'sleep 60', { limits: { timeout: '100ms' } }, 'timeout of 0.1s'],
    ['processes', 'for i in $(seq 270); do sleep 60 & done; wait', {}, 'more than 256 processes'],
    ['JSON', 'echo hello', {}, 'one JSON value on stdout, and printed: hello'],
    ['depth', `printf '[%.0s' $(seq 300); printf ']%.0s' $(seq 300)`, {}, 'nested over 200 deep'],
    ['numbers', `echo '{"id":1234567890123456789}'`, {}, '1234567890123456789 is too large'],
    ['output schema', 'echo []', {}, "output does not fit the block's schema"],
  ])('is held to its bound: %s', async (_, script, manifest, message) => {
    const p = project({
      ...block('wild', script, manifest),
      'job.yaml': definition([step('wild'), step('file-template', { template: '' })]),
    });
    const { code, json } = await p.run();
    expect(code).toBe(1);
    expect(json).toMatchObject({
      status: 'failed',
      error: expect.stringContaining(message),
      steps: [{ id: 'wild', outputHash: null }],
    });
  });

  test('can open its input as /dev/stdin', async () => {
    const p = project({ ...block('copy', 'cat /dev/stdin'), 'job.yaml': definition([step('copy', { a: 'é' })]) });
    for (const flags of [[], ['--no-sandbox']]) expect((await p.run(...flags)).json.outputs.result).toEqual({ a: 'é' });
  });

  test('is not started on an input that does not fit', async () => {
    const p = project({
      ...block('loose', `echo '{"n":1}'`),
      'job.yaml': definition([step('loose'), step('file-template', { template: '${{ steps.loose.n }}' })]),
    });
    expect((await p.run()).json).toMatchObject({
      error: expect.stringContaining('input does not fit'),
      steps: [{}, { exitCode: null }],
    });
  });
});

describe.skipIf(missing('bwrap'))('a job that is stopped', () => {
  /** Its block leaves a detached process behind, says when it is up, and notes a SIGTERM. */
  async function started(contract, onTerm = 'exit 1') {
    const p = project();
    const marker = `600.${randomInt(1e9)}`;
    const scope = { filesystem: { write: [p.shared] } };
    const script = `trap 'echo term >> ${p.shared}/log; ${onTerm}' TERM; setsid sleep ${marker} & echo up >> ${p.shared}/log; while :; do sleep 0.05; done`;
    p.policy(scope);
    p.write({
      ...block('slow', script, { scope }),
      'job.yaml': definition([step('slow'), step('file-template', { template: '' })], { scope, contract }),
    });
    const running = p.start('pipeline', 'run', 'job.yaml', '--json');
    await until(() => p.marks('log').length > 0);
    return { p, ...running, job: p.ledger('job.started')[0].run, gone: () => until(() => !isRunning(marker)) };
  }

  test('by its timeout, having given its heartbeats', async () => {
    const p = project({
      ...block('slow', 'sleep 60'),
      'job.yaml': definition([step('slow')], { contract: { timeout: '400ms', heartbeat: '50ms' } }),
    });
    expect((await p.run()).json).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('timeout of 0.4s, in step slow'),
    });
    expect(p.ledger('job.heartbeat').length).toBeGreaterThan(0);
  });

  test('gracefully lets its block finish, and starts no other', async () => {
    const { p, child, done, gone } = await started({}, 'echo {}; exit 0');
    child.kill('SIGINT');
    const { code, json } = await done;
    expect([code, p.marks('log')]).toEqual([130, ['up', 'term']]);
    expect(json).toMatchObject({ status: 'cancelled', steps: [{ id: 'slow', exitCode: 0 }] });
    await gone();
  });

  test('gracefully kills a block that outstays its grace', async () => {
    const { child, done, gone } = await started({ grace: '200ms' }, ':');
    child.kill('SIGTERM');
    expect((await done).json).toMatchObject({ status: 'cancelled', steps: [{ exitCode: 137 }] });
    await gone();
  });

  test('immediately, from another process, gives no warning', async () => {
    const { p, job, done, gone } = await started({ cancellation: 'immediate' });
    await p.cplat('pipeline', 'cancel', job);
    const { code, json } = await done;
    expect([code, json.status, p.marks('log')]).toEqual([1, 'cancelled', ['up']]);
    await gone();
  });

  test('just before a write never starts it', async () => {
    const p = project();
    const scope = { filesystem: { write: [p.shared] } };
    p.policy(scope);
    p.write({
      // What `pipeline cancel` does, at the last moment.
      ...block('last', `cd ${p.shared}; mkdir cancelled; touch cancelled/\${CPLAT_IDEMPOTENCY_KEY%-last}; echo {}`, {
        scope,
      }),
      ...block('write', `echo >> ${p.shared}/writes; echo {}`, { scope }),
      'job.yaml': definition([step('last'), step('write')], { scope }),
    });
    expect([(await p.run('--queue', p.shared)).json.status, p.marks('writes')]).toEqual(['cancelled', []]);
  });

  test('by the death of its player never starts the block whose sandbox was waiting', async () => {
    const marker = `600.${randomInt(1e9)}`;
    const p = project({
      ...block('slow', 'sleep 60'),
      ...block('next', '', { run: ['sleep', marker] }),
      'job.yaml': definition([step('slow'), step('next')], { contract: { heartbeat: '100ms' } }),
    });
    const { child, done } = p.start('pipeline', 'run', 'job.yaml');
    await until(() => isRunning(marker) && p.ledger('job.heartbeat').length > 0);
    expect(isRunning(`/usr/bin/sleep\0${marker}`, 'startsWith')).toBe(false);
    child.kill('SIGKILL');
    await done;
    await until(() => !isRunning(marker));
  });

  test('by the death of its player leaves no process, and does not stay running', async () => {
    const { p, job, child, done, gone } = await started({});
    child.kill('SIGKILL');
    await done;
    await gone();
    expect(await p.show(job)).toMatchObject({ status: 'failed', error: 'Its player was killed.' });
  });
});

test('without a sandbox the player refuses, unless an author says so, and the ledger tells', async () => {
  const p = project({
    'job.yaml': definition([step('file-template', { template: 'hi', path: 'a' })], { scope: WORKSPACE }),
  });
  p.env.PATH = p.bin;
  expect(await p.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('--no-sandbox') });
  writeFiles(p.bin, { bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' });
  expect(await p.cplat('player')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('There is no sandbox here'),
  });
  expect(existsSync(p.state)).toBe(false);

  expect((await p.run('--no-sandbox')).json.outputs.result).toEqual({ text: 'hi' });
  expect(p.ledger('job.started')).toMatchObject([{ sandbox: 'none' }]);
  p.env.CPLAT_CONTEXT = 'worker';
  expect((await p.run('--no-sandbox')).code).toBe(2);
});
