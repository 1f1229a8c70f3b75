import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { smallRun } from '../faults/support.ts';
import { lacksSandbox } from '../support/sandbox.ts';
import { RUN } from '../support/shop.ts';
import { exits } from '../support/world.ts';

/** Lays a folder over /etc for one command, in a mount namespace of its own. */
const overEtc = (folder) => [
  ...['unshare', '--map-root-user', '--mount', 'sh', '-c'],
  ...['mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"', folder],
];
const [UNSHARE, ...TRIAL] = overEtc(import.meta.dirname);

async function managedRun(files) {
  const run = await smallRun();
  run.write(files, `${run.root}/etc/claude-code`);
  const ship = (...args) => run.start([...overEtc(`${run.root}/etc`), ...run.argv, 'ship', RUN, '--yes', ...args]);
  return { ...run, ship };
}

describe.skipIf(lacksSandbox() || spawnSync(UNSHARE, [...TRIAL, 'true']).status !== 0)('managed settings', () => {
  test('that ignore --allowedTools, turn hooks off and choose the MCP servers let a run land', async () => {
    const run = await managedRun({
      'managed-settings.json': '{"allowManagedPermissionRulesOnly":true,"allowManagedHooksOnly":true}',
      'managed-mcp.json': '{"mcpServers":{}}',
    });
    await exits(0, run.ship());
    expect(run.endings()).toEqual(['finished']);
  });

  test.each([
    ['managed-settings.json', '{"sandbox":{"enabled":true}}'],
    ['managed-settings.d/10-audit.json', '{"env":{"CLAUDE_CODE_SHELL_PREFIX":"/usr/bin/audit"}}'],
  ])('that would keep commands out of the sandbox are refused in pre-flight: %s', async (name, text) => {
    const run = await managedRun({ [name]: text });
    expect((await exits(2, run.ship())).out).toContain('--no-sandbox');
    expect(run.sessions).toEqual([]);
  });

  test('that only claude knows of stop the session as it starts', async () => {
    const run = await smallRun(() => ({ hang: true }));
    run.write({ 'managed-settings.json': '{"sandbox":{"enabled":true}}' }, `${run.root}/etc/claude-code`);
    const words = overEtc(`${run.root}/etc`).map((word) => `'${word}'`);
    run.wrapClaude(`exec ${words.join(' ')} real-claude "$@"`);
    expect((await exits(1, run.ship())).out).toContain('sandbox.enabled');
    expect(run.endings()).toEqual(['refused']);
  });
});
