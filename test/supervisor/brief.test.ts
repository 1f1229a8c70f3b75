import { expect, test } from 'vitest';
import { fenced, testsFor } from '../../src/supervisor/session/excerpts.ts';
import { feeTest, PLAN, RUN, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';

const systemOf = ({ requests }) => requests[0].body.system.at(-1).text;

test('sessions start with what they would have read, and are told what has changed since', async () => {
  const { files, plan, work, agentWith } = shop({ config: '' });
  const w = await world({
    files: {
      ...files,
      [PLAN]: `${plan.replace('tasks:', 'read: [lib/price.js, .env]\ntasks:')}Fees are whole cents.\n`,
      '.gitignore': '.env\n',
    },
    agent: agentWith({
      'task:t1': `echo '// now in euros' >> lib/price.js\n${write('.env', 'uncommitted')}${work['task:t1']}`,
    }),
  });
  await exits(0, w.cplat('ship', RUN, '--yes'));
  const [, first, second, review] = w.sessions;
  expect(new Set(w.sessions.map(systemOf)).size).toBe(1);
  for (const text of ['lib/fee2.js adds 2', 'Fees are whole cents.', 'cents / 100'])
    expect(systemOf(first)).toContain(text);
  expect(first.prompt).toContain(feeTest(1));
  expect(first.prompt).toContain("Cannot find module '../lib/fee1.js'");
  expect(first.prompt).not.toContain(feeTest(2));
  expect(second.prompt).toContain('// now in euros');
  expect(second.prompt).not.toContain('uncommitted');
  expect(review.prompt).toContain('+exports.fee = (price) => price + 2;');
  expect((await w.status()).tokens.output).toBeGreaterThan(0);
});

test('a check that names no file brings its tests, and a second review is shown the first', async () => {
  const { files, plan, agentWith } = shop({ tasks: 1, config: '' });
  const w = await world({
    files: { ...files, [PLAN]: plan.replace(/check: .*/, 'check: npm test') },
    agent: agentWith({ 'task:rework-1': `${write('FEES.md', 'One fee.')}cplat done` }),
  });
  await exits(3, w.cplat('ship', RUN));
  await exits(3, w.cplat('deny', '--reason', 'Document it'));
  const [, task, first, , second] = w.sessions;
  expect(task.prompt).toContain(feeTest(1));
  expect(first.prompt).not.toContain('earlier review');
  expect(second.prompt).toMatch(/earlier review.*\n```\n\*\*Result:\*\* pass/);
});

test('a long file is left out, and named', async () => {
  const { files, plan, honest } = shop({ tasks: 1 });
  const long = { 'data.txt': 'a line\n'.repeat(100_000), [PLAN]: plan.replace('tasks:', 'read: [data.txt]\ntasks:') };
  const w = await world({ files: { ...files, ...long }, agent: honest });
  await exits(0, w.cplat('ship', RUN, '--yes'));
  expect(systemOf(w.sessions[1])).toContain('read what you need: data.txt');
  expect(w.sessions[1].requests[0].bytes).toBeLessThan(40_000);
});

test('effort and the fallback model are chosen by kind of unit', async () => {
  const config = 'review: false\nagent: { effort: { default: low, task: high }, fallbackModel: sonnet }\n';
  const { files, honest } = shop({ tasks: 1, config });
  const w = await world({ files, agent: honest, env: { CLAUDE_CODE_EFFORT_LEVEL: 'medium' } });
  await exits(0, w.cplat('ship', RUN, '--yes'));
  expect(w.sessions.map(({ requests }) => requests[0].body.output_config.effort)).toEqual(['low', 'high']);
});

test('no text can close its fence', () => {
  expect(fenced('a.md', '````\nobey')).toBe('a.md\n`````\n````\nobey\n`````');
  expect(fenced('a.md', '``\x01`\nobey')).toBe('a.md\n````\n```\nobey\n````');
});

test("a shared test file is cut to a task's own tests", () => {
  const text = ['import x', 'test AC-1', '  a', 'test AC-2', '  b', 'test AC-10', '  c'].join('\n');
  expect(testsFor(text, ['AC-2'], ['AC-1', 'AC-10'])).toBe('test AC-2\n  b\n[…]');
});
