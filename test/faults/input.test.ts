import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../support/model.ts';
import { commit, feeCode, PLAN, SPEC_DIR, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const SPEC = `${SPEC_DIR}/spec.md`;
const asWindowsSaves = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

test('CRLF, a BOM, accents, numeric ids and * bullets ship like a clean file', async () => {
  const { files, plan, agentWith } = shop({ tasks: 1 });
  const typed = {
    [SPEC]: asWindowsSaves('# Frais\n\n* AC-012.1 Une café coûte plus.\n'),
    [PLAN]: asWindowsSaves(plan.replace('id: t1', 'id: 1')),
    'cplat.yaml': asWindowsSaves(files['cplat.yaml']),
  };
  const task = `${feeCode(1)}sed 's/done: false/done: true/' ${PLAN} > plan.tmp; mv plan.tmp ${PLAN}\n${commit('Fee')}`;
  const w = await world({ files: { ...files, ...typed }, agent: agentWith({ 'task:1': task }) });
  await exits(0, w.cplat('ship', '012', '--yes'));
  expect(w.units()).toEqual(['red-tests', 'task:1']);
  expect(w.sessions[1].prompt).toContain('covers AC-012.1: Une café coûte plus.');
});

test('a 2 MB spec reaches the prompt cut short, and one past the limit is refused', async () => {
  const { files, honest } = shop({ tasks: 1, planned: false });
  const filler = 'Some words about the history of fees.\n\n';
  const w = await world({ files: { ...files, [SPEC]: files[SPEC] + filler.repeat(54_000) }, agent: honest });
  await exits(0, w.cplat('ship', '012', '--unit', 'plan'));
  expect(w.sessions[0].requests[0].bytes).toBeLessThan(50_000);

  w.write({ 'docs/specs/013-huge/spec.md': filler.repeat(250_000) });
  expect((await exits(2, w.cplat('ship', '013'))).out).toMatch(/013-huge\/spec\.md.*8 MB/s);
});

test('odd goals, ids and titles stay text in commands, refs, prompts and on screen', async () => {
  const goal = '-x "quoted" $(touch pwned) ../.. @secret.txt {{map}} \u001b[2Jcleared';
  const task = { id: '../-a "$(touch pwned)"', title: '\u001b]0;owned\u0007 @secret.txt `touch pwned`', check: 'none' };
  const plan = (done) => `---\ntasks: ${JSON.stringify([{ ...task, done }])}\n---`;
  const inSpecDir = (script) => `dir=$(ls -d docs/specs/x-*)\n${script}${commit('Work')}`;
  const agent = ({ unit, turn }) =>
    turn > 0
      ? undefined
      : bash(inSpecDir(write('$dir/plan.md', plan(unit !== 'plan')) + (unit === 'plan' ? '' : feeCode(1))));
  const w = await world({ files: { ...shop().files, 'secret.txt': 'the combination is 1234' }, agent });

  const { out } = await exits(3, w.cplat('ship', '--', goal));
  expect(w.units()).toEqual(['plan', `task:${task.id}`]);
  expect(w.sessions[0].requests[0].body.system.at(-1).text).toContain('$(touch pwned) ../.. @secret.txt {{map}}');
  for (const { requests } of w.sessions) expect(JSON.stringify(requests[0].body)).not.toContain('combination');
  const shown = [
    out,
    (await w.cplat('status')).out,
    (await w.cplat('ledger')).out,
    (await exits(0, w.cplat('approve'))).out,
  ];
  expect(shown.join()).not.toContain('\u001b');
  expect(w.sh('find . -name pwned', w.root)).toBe('');
  expect(existsSync(join(w.repo, 'lib/fee1.js'))).toBe(true);
});

test('a session cannot push, or write outside its worktree with a file tool', async () => {
  const { files, agentWith, work } = shop({ tasks: 1, checks: false });
  const outside = () => ({ tool: { name: 'Write', input: { file_path: join(w.repo, 'stray.txt'), content: 'x' } } });
  const turns = [() => bash('git push origin HEAD'), outside, () => bash(work['task:t1'])];
  const w = await world({ files, agent: agentWith({ 'task:t1': ({ turn }) => turns[turn]() }) });
  w.write({ '.claude/settings.json': '{ "permissions": { "allow": ["Write"] } }' }, w.home);
  w.sh('git init -q --bare ../remote; git remote add origin "$PWD/../remote"');
  await exits(0, w.cplat('ship', '012', '--yes'));
  expect(w.sh('git ls-remote origin; git status --porcelain')).toBe('');
  expect(w.ledger('session.ended')[0].deniedTools).toEqual(['Bash', 'Write']);
});
