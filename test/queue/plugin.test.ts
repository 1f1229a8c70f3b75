import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from '../support/machine.ts';
import { bash, textIn } from '../support/model.ts';
import { morning, night } from '../support/night.ts';
import { commit, feeCode, feeTest, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

/** cplat on PATH, and the plugin installed from this repository as a user would. */
async function withPlugin(agent) {
  const gate =
    'gates:\n  test: env > "$HOME/gate-env"; node --test\nagent:\n  sandbox: false\nreview: false\nmutants: 0\n';
  const w = await world({ files: { ...night(0).files, 'cplat.yaml': gate }, agent });
  w.write({ cplat: `#!/bin/sh\nexec ${w.argv.map((word) => `'${word}'`).join(' ')} "$@"\n` }, w.bin);
  await exits(0, w.start(['claude', 'plugin', 'marketplace', 'add', PROJECT]));
  await exits(0, w.start(['claude', 'plugin', 'install', 'cplat@cplat']));
  return w;
}

test('claude finds nothing wrong with the plugin or its marketplace', async () => {
  const w = await world({ files: night(0).files });
  for (const path of [PROJECT, join(PROJECT, 'plugin')])
    await exits(0, w.start(['claude', 'plugin', 'validate', '--strict', path]));
});

test('/cplat:ship queues the plan, and the run outlives that session and is no part of it', async () => {
  const { promise: left, resolve: leave } = Promise.withResolvers();
  const w = await withPlugin(async ({ unit, turn }) => {
    if (unit) return left.then(() => bash('cplat done --blocked "Seen"'));
    const file = { file_path: join(w.repo, 'docs/specs/fee/spec.md'), content: '# Fee\n\n- AC-1: It adds one.\n' };
    return [{ tool: { name: 'Write', input: file } }, bash('cplat ship docs/specs/fee/spec.md --detach --model haiku')][
      turn
    ];
  });
  await exits(0, w.start(['claude', '-p', '/cplat:ship --model haiku']));
  const [{ prompt, requests }] = w.sessions;
  expect(prompt).toContain('arguments, if any: --model haiku');
  expect(textIn(requests.at(-1).body.messages)).toContain('Queued fee.');
  leave();
  await morning(w);
  expect(JSON.stringify(w.sessions.at(-1).requests[0].body)).toContain('It adds one.');
  expect(w.sh('grep -E "^CLAUDE(CODE|_PID|_CODE_SESSION|_CODE_MESSAGING)" ~/gate-env || true')).toBe('');
});

test('/cplat:prove proves the branch, with no permission to ask for', async () => {
  const w = await withPlugin(({ turn }) => (turn === 0 ? bash('cplat prove') : undefined));
  w.sh(`git switch -qc fee\n${feeCode(1)}${write('test/fee1.test.js', feeTest(1))}${commit('Add a fee')}`);
  await exits(0, w.start(['claude', '-p', '/cplat:prove']));
  expect(textIn(w.sessions[0].requests.at(-1).body.messages.slice(2))).toMatch(/proved/i);
});
