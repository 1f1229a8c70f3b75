import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findProgram } from '../../src/host/process/programs.ts';
import { obtainCredentials, Unobtainable } from '../../src/player/credentials/vault.ts';
import { PROJECT, scratchMachine } from '../support/machine.ts';
import { block, daemon, definition, missing, project, service, step, until } from './rig.ts';

describe('the vault file', () => {
  function vaultWith(text) {
    const path = join(project().dir, 'vault.yaml');
    writeFileSync(path, text, { mode: 0o600 });
    return path;
  }

  test('gives what was asked for, as typed, until it is released', async () => {
    const grant = await obtainCredentials(vaultWith('\uFEFFPIN: 0012345\r\nOTHER: made-up\r\n'), ['PIN'], 'job', 1);
    expect([...grant.values]).toEqual([['PIN', '0012345']]);
    await grant.release();
    expect(grant.values.size).toBe(0);
  });

  test('gives a token without its line break, and a key of several lines whole', async () => {
    const path = vaultWith('TOKEN: |\r  made-up\rKEY: |\r  first\r  second\r');
    expect([...(await obtainCredentials(path, ['TOKEN', 'KEY'], 'job', 1)).values.values()]).toEqual([
      'made-up',
      'first\nsecond\n',
    ]);
  });

  test('that cannot be read refuses the job, and does not end the player', async () => {
    await expect(obtainCredentials(project().dir, ['KEY'], 'job', 1)).rejects.toThrow(Unobtainable);
  });

  test('must be private', async () => {
    const path = vaultWith('KEY: made-up');
    chmodSync(path, 0o640);
    await expect(obtainCredentials(path, ['KEY'], 'job', 1)).rejects.toThrow(`chmod 600 ${path}`);
  });

  test.each(['KEY=made-up', 'A: b\nKEY: "made-up', 'KEY: !made-up'])(
    'is never quoted in an error: %j',
    async (text) => {
      const { message } = await obtainCredentials(vaultWith(text), ['KEY'], 'job', 1).catch((error) => error);
      expect(message).toMatch(/vault.yaml:\d/);
      expect(message).not.toContain('made-up');
    },
  );
});

describe.skipIf(missing('bwrap', 'vault'))('a Vault server', () => {
  const ROOT = 'root-token-of-this-test';
  let [url, stop, playerToken] = [];
  const api = async (path, body?) => {
    const response = await fetch(`${url}/v1/${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { 'x-vault-token': ROOT },
      body: body && JSON.stringify(body),
    });
    return response.status === 204 ? undefined : response.json();
  };
  const jobTokens = async () => {
    const { keys } = (await api('auth/token/accessors?list=true')).data;
    const tokens = await Promise.all(keys.map((accessor) => api('auth/token/lookup-accessor', { accessor })));
    return tokens.map(({ data }) => data).filter(({ meta }) => meta?.job);
  };

  beforeAll(async () => {
    const dev = ['server', '-dev', '-dev-no-store-token', `-dev-root-token-id=${ROOT}`];
    const server = await daemon('vault', (port) => [...dev, `-dev-listen-address=127.0.0.1:${port}`], 'Root Token');
    [url, stop] = [`http://127.0.0.1:${server.port}`, server.stop];
    await until(async () => (await api('secret/data/ready', { data: {} })).data);
    // The manual's own recipe, with more than one credential.
    const [once, each] = [...readFileSync(join(PROJECT, 'docs/workers.md'), 'utf8').matchAll(/```sh\n(vault [^`]+)/g)];
    const machine = scratchMachine(undefined, { VAULT_ADDR: url, VAULT_TOKEN: ROOT });
    const env = { ...machine.env, PATH: `${dirname(findProgram('vault'))}:${machine.env.PATH}` };
    const type = (script, input?) => execFileSync('sh', ['-ec', script], { env, input, encoding: 'utf8' });
    playerToken = type(once[1]).trim().split('\n').at(-1);
    for (const name of ['KEY', 'SECOND', 'UNSET'])
      type(each[1].replaceAll('GITHUB_TOKEN', name).replace('github_token', name.toLowerCase()), 'made-up-value\n');
    type('vault kv delete secret/cplat/UNSET');
    machine.remove();
  });
  afterAll(() => stop?.());

  function worker(script, credentials = ['KEY'], contract = {}) {
    const p = project({}, { VAULT_TOKEN: playerToken });
    const scope = { credentials, filesystem: { write: [p.shared] } };
    p.policy({ ...scope, vault: { url, role: 'cplat' } });
    p.write({
      ...block('use', `cd ${p.shared}; ${script}`, { scope }),
      'job.yaml': definition([step('use')], { scope, contract }),
    });
    return p;
  }

  test('issues one short-lived token a job, for its credentials alone, and revokes it on a cancel', async () => {
    const p = worker('echo "$KEY$VAULT_TOKEN" >> seen; sleep 60');
    const { child, done } = p.start('pipeline', 'run', 'job.yaml');
    await until(() => p.marks('seen').length > 0);
    expect(p.marks('seen')).toEqual(['made-up-value']);
    expect(await jobTokens()).toMatchObject([{ policies: ['cplat-key'], explicit_max_ttl: 120, renewable: false }]);
    child.kill('SIGTERM');
    await done;
    expect(await jobTokens()).toEqual([]);
    expect(p.stored()).not.toMatch(/made-up|hvs\./);
  });

  test('a worker renews its token, and with a dead one stops and leaves the jobs queued', async () => {
    const { client_token: token } = (await api('auth/token/create', { policies: ['cplat-player'], period: '1h' })).auth;
    const p = worker('echo {}');
    p.env.VAULT_TOKEN = token;
    await p.cplat('player');
    expect((await api('auth/token/lookup', { token })).data.last_renewal).toBeDefined();
    const verdicts = async () =>
      (await p.cplat('doctor', '--worker', '--json')).json.checks.map(({ name, status }) => `${name} ${status}`);
    expect(await verdicts()).toEqual(['policy ok', 'queue ok', 'sandbox ok', 'vault ok', 'blocks ok', 'model ok']);

    await api('auth/token/revoke', { token });
    await Promise.all([p.submit(), p.submit()]);
    expect(await p.cplat('player', '--jobs', 'all', '--wait')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('set a new VAULT_TOKEN'),
    });
    expect(await verdicts()).toContain('vault fail');
    p.env.VAULT_TOKEN = playerToken;
    await p.cplat('player', '--jobs', 'all');
    expect((await p.cplat('pipeline', 'jobs', '--status', 'done', '--json')).json).toHaveLength(2);
  });

  test.each([
    ['success', 'echo {}', ['KEY', 'SECOND'], 0, ''],
    ['a failure', 'exit 1', ['KEY'], 1, 'exited with 1'],
    ['a timeout', 'sleep 60', ['KEY'], 1, 'timeout'],
    ['a secret that is not there', 'echo {}', ['KEY', 'UNSET'], 2, 'UNSET is not in the vault'],
    ['a credential with no policy', 'echo {}', ['OTHER'], 2, 'cplat-other does not let a job read'],
    ['a scope beyond the role', 'echo {}', ['PLAYER'], 2, 'gave no token for cplat-player'],
  ])('holds no token after %s', async (name, script, credentials, code, message) => {
    const p = worker(script, credentials, name === 'a timeout' ? { timeout: '100ms' } : {});
    expect(await p.run()).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(await jobTokens()).toEqual([]);
  });
});

// Namespaces are not in Vault's free edition, so a stand-in sees the header.
test.skipIf(missing('bwrap'))('a waiting worker goes on renewing its token, in its namespace', async () => {
  const vault = await service(() => ({ auth: { lease_duration: 1 } }));
  const p = project({}, { VAULT_TOKEN: 'made-up-token', VAULT_NAMESPACE: 'team/a' });
  p.policy({ vault: { url: vault.url, role: 'cplat' } });
  p.start('player', '--wait');
  await until(() => vault.requests.length > 2);
  expect(vault.requests[2]).toMatchObject({
    url: '/v1/auth/token/renew-self',
    headers: { 'x-vault-namespace': 'team/a' },
  });
});
