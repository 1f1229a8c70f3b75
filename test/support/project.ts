import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratchMachine, writeFiles } from './machine.ts';

/** A repository in which `tracked` is staged and `untracked` only lies about. Objects are written as JSON. */
export function scratchProject(tracked, untracked = {}) {
  const machine = scratchMachine();
  onTestFinished(machine.remove);
  const root = join(machine.root, 'my project');
  const git = (...args) => execFileSync('git', args, { cwd: root, env: machine.env, encoding: 'utf8' });
  const asText = ([path, content]) => [path, typeof content === 'string' ? content : JSON.stringify(content)];
  writeFiles(root, Object.fromEntries(Object.entries({ 'README.md': '', ...tracked }).map(asText)));
  git('init', '-q', '--template=');
  git('add', '-A');
  writeFiles(root, untracked);
  return { root, git, env: machine.env };
}
