import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scratchMachine, writeFiles } from './machine.ts';

/** A repository with one commit, for code that runs in the test's own process, which gets the scratch machine's environment. */
export function libraryRepo(files = { 'README.md': '# Shop\n', 'lib/price.js': 'exports.price = 1;\n' }) {
  const machine = scratchMachine();
  const before = { ...process.env };
  const useEnv = (env) => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, env);
  };
  useEnv(machine.env);
  onTestFinished(() => {
    useEnv(before);
    machine.remove();
  });
  const repo = join(machine.root, 'my shop');
  const sh = (script, cwd = repo) =>
    execFileSync('/bin/sh', ['-ec', script], { cwd, env: machine.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  writeFiles(repo, files);
  sh('git init -q -b main --template=; git add -A; git commit -q -m Start');
  return {
    ...machine,
    repo,
    sh,
    /** Every branch and worktree but the operator's own. */
    litter: () =>
      sh(`git for-each-ref --format='%(refname)' refs/heads | grep -v /main$ || :; git worktree list | sed 1d`),
  };
}
