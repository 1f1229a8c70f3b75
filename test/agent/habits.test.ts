import { expect, test } from 'vitest';
import { smallRun } from '../faults/support.ts';
import { bash, textIn } from '../support/model.ts';
import { exits } from '../support/world.ts';

const skill = (name) => `---\nname: ${name}\ndescription: The ${name} skill\n---\nDo it well.\n`;

test('a CLAUDE.md above the repository and skills that are not committed reach the session', async () => {
  const run = await smallRun(({ turn }) =>
    turn === 0 ? { tool: { name: 'Write', input: { file_path: `${run.root}/stray`, content: '' } } } : undefined,
  );
  run.write({ 'CLAUDE.md': 'In all our projects, count in cents.' }, run.root);
  run.write({ '.claude/skills/personal/SKILL.md': skill('personal') }, run.home);
  run.write({ '.claude/skills/local/SKILL.md': skill('local'), '.git/info/exclude': '.claude\n' });
  await run.cplat('run', 'Look around', '--yes');
  for (const text of ['count in cents', 'The personal skill', 'The local skill'])
    expect(run.sessions[0].prompt).toContain(text);
  expect(run.sh('ls', run.root)).not.toContain('stray');
});

test('.worktreeinclude brings the ignored files that it names, and no others', async () => {
  const run = await smallRun(
    ({ turn }) => bash(turn === 0 ? 'echo found: conf/*.local conf/*.draft' : run.work['task:t1']),
    { files: { '.gitignore': '*.local\n', '.worktreeinclude': '# Settings\r\nconf/*\r\n!conf/b.local\r\n' } },
  );
  run.write({ 'conf/a.local': 'a', 'conf/b.local': 'b', 'conf/c.draft': 'c' });
  await exits(0, run.ship());
  expect(textIn(run.sessions[0].requests[1].body.messages.slice(1))).toContain('found: conf/a.local conf/*.draft');
  expect(run.sh('git ls-files conf')).toBe('');
});
