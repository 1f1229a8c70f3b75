import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { obtain, Unobtainable } from '../../src/player/vault.ts';
import { block, daemon, definition, missing, project, step, until } from './rig.ts';

describe('the vault file', () => {
  function vaultWith(text) {
    const path = join(project().dir, 'vault.yaml');
    writeFileSync(path, text, { mode: 0o600 });
    return path;
  }

  test('gives what was asked for, as typed, until it is released', async () => {
    const grant = await obtain(vaultWith('\uFEFFPIN: 0012345\r\nOTHER: made-up\r\n'), ['PIN'], 'job', 1);
    expect([...grant.values]).toEqual([['PIN', '0012345']]);
    await grant.release();
    expect(grant.values.size).toBe(0);
  });

  test('gives a token without its line break, and a key of several lines whole', async () => {
    const path = vaultWith('TOKEN: |\r  made-up\rKEY: |\r  first\r  second\r');
    expect([...(await obtain(path, ['TOKEN', 'KEY'], 'job', 1)).values.values()]).toEqual([
      'made-up',
      'first\nsecond\n',
    ]);
  });

  test('that cannot be read refuses the job, and does not end the player', async () => {
    await expect(obtain(project().dir, ['KEY'], 'job', 1)).rejects.toThrow(Unobtainable);
  });

  test('must be private', async () => {
    const path = vaultWith('KEY: made-up');
    chmodSync(path, 0o640);
    await expect(obtain(path, ['KEY'], 'job', 1)).rejects.toThrow(`chmod 600 ${path}`);
  });

  test.each(['KEY=made-up', 'A: b\nKEY: "made-up', 'KEY: !made-up'])(
    'is never quoted in an error: %j',
    async (text) => {
      const { message } = await obtain(vaultWith(text), ['KEY'], 'job', 1).catch((error) => error);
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
    const allow = (path, capability) => `path "${path}" { capabilities = ["${capability}"] }\n`;
    for (const name of ['KEY', 'UNSET'])
      await api(`sys/policies/acl/cplat-${name.toLowerCase()}`, { policy: allow(`secret/data/cplat/${name}`, 'read') });
    await api('sys/policies/acl/player', {
      policy: allow('auth/token/create/jobs', 'update') + allow('auth/token/revoke-accessor', 'update'),
    });
    await api('auth/token/roles/jobs', { allowed_policies: ['cplat-key', 'cplat-unset'] });
    await until(async () => (await api('secret/data/cplat/KEY', { data: { value: 'made-up-value\n' } })).data);
    playerToken = (await api('auth/token/create', { policies: ['player'] })).auth.client_token;
  });
  afterAll(() => stop?.());

  function worker(script, credentials = ['KEY'], contract = {}) {
    const p = project({}, { VAULT_TOKEN: playerToken });
    const scope = { credentials, filesystem: { write: [p.shared] } };
    p.policy({ ...scope, vault: { url, role: 'jobs' } });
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

  test.each([
    ['success', 'echo {}', ['KEY'], 0, ''],
    ['a failure', 'exit 1', ['KEY'], 1, 'exited with 1'],
    ['a timeout', 'sleep 60', ['KEY'], 1, 'timeout'],
    ['a secret that is not there', 'echo {}', ['KEY', 'UNSET'], 2, 'UNSET is not in the vault'],
    ['a scope beyond the role', 'echo {}', ['OTHER'], 2, 'gave no token for cplat-other'],
  ])('holds no token after %s', async (name, script, credentials, code, message) => {
    const p = worker(script, credentials, name === 'a timeout' ? { timeout: '100ms' } : {});
    expect(await p.run()).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(await jobTokens()).toEqual([]);
  });
});
