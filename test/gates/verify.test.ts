import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runVerifyGate, verifyAndClean, WorktreeManager } from '../../src/index.ts';
import { libraryRepo } from '../support/library.ts';

const verdicts = ({ passed, steps }) => [passed, ...steps.map(({ name, exitCode }) => `${name} ${exitCode}`)];

test('the order is build, lint, test, and only a failed build stops it', async () => {
  const { repo } = libraryRepo();
  const gate = async (commands) => verdicts(await runVerifyGate(repo, commands));
  expect(await gate({ test: 'test -f README.md', build: ['true'] })).toEqual([true, 'build 0', 'test 0']);
  expect(await gate({ build: 'exit 2', lint: 'true', test: 'true' })).toEqual([false, 'build 2']);
  expect(await gate({ lint: 'false', test: 'true' })).toEqual([false, 'lint 1', 'test 0']);
  expect(await gate({ test: ['no-such-program'] })).toEqual([false, 'test 127']);
  await expect(gate({ testCmd: ['false'] })).rejects.toThrow('no gate called "testCmd"');
});

test('a list reaches the program as it stands, and a command that hangs is ended', async () => {
  const { repo } = libraryRepo();
  const echoed = await runVerifyGate(repo, { test: ['echo', '$HOME; *'] });
  expect(echoed.steps[0].output).toBe('$HOME; *\n');
  const hung = await runVerifyGate(repo, { test: 'sleep 600' }, { timeoutMs: 20 });
  expect(hung).toMatchObject({ passed: false, steps: [{ timedOut: true }] });
});

test('a gate may open its output by name, and its last words are kept though it leaves a server behind', async () => {
  const { repo } = libraryRepo();
  const test = 'sleep 600 & echo one > /dev/stderr; echo two | tee /dev/stdout; seq 5000 >&2; exit 7';
  const [step] = (await runVerifyGate(repo, { test })).steps;
  expect(step).toMatchObject({ exitCode: 7, timedOut: false });
  expect(step.output).toMatch(/^one\ntwo\ntwo\n1\n.*\n5000\n$/s);
});

test('verifyAndClean judges a commit, undoes what the gate did, and wipes only on failure', async () => {
  const { repo, sh, litter } = libraryRepo();
  const manager = new WorktreeManager(repo);
  const worktree = await manager.create('fee');
  sh('echo 1 > fee.txt', worktree.path);

  const green = await verifyAndClean(manager, worktree, { test: 'touch junk; git add -A; git commit -qm junk' });
  expect(green).toMatchObject({ passed: true, changed: ['fee.txt'], removal: undefined });
  expect(sh(`git rev-parse ${worktree.branch}`)).toBe(green.commit);

  const { removal } = await verifyAndClean(manager, worktree, { test: 'false' });
  expect(sh(`git rev-parse ${removal.savedRef}`)).toBe(green.commit);
  expect([existsSync(worktree.path), litter()]).toEqual([false, '']);
});
