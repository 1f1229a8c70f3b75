import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FlatLedger, Refusal, runPipeline } from '../../src/index.ts';
import { libraryRepo } from '../support/library.ts';

const shell = (script) => ['sh', '-c', script];

function setUp(files?) {
  const rig = libraryRepo(files);
  const doing = (script) => async (cwd) => rig.sh(script, cwd);
  const spec = {
    taskName: 'Add a fee',
    agentPrompt: 'Add it.',
    repoRoot: rig.repo,
    buildCmd: ['true'],
    testCmd: ['true'],
  };
  const run = (changes = {}) => runPipeline({ ...spec, runAgent: doing('echo 1 > fee.txt'), ...changes });
  return { ...rig, doing, run, entries: () => [...FlatLedger.of(rig.repo).read()] };
}

test('verified work survives on its branch, with no terminal to ask on, and nothing is merged', async () => {
  const { run, sh, entries, repo } = setUp();
  sh('echo mine > draft.txt');
  let asked = '';
  const result = await run({
    lintCmd: ['true'],
    testCmd: shell('test -f fee.txt && echo 90% > coverage.txt && echo changed >> README.md'),
    runAgent: async (cwd, prompt) => {
      asked = prompt;
      return sh('echo 1 > fee.txt; echo Added.', cwd);
    },
  });

  const { worktreePath, ledgerEntry, verify, durationMs, ...rest } = result;
  expect(rest).toEqual({ repoMapInjected: true, approved: true, worktreeCleaned: false });
  expect(verify.steps.map(({ name }) => name)).toEqual(['build', 'lint', 'test']);
  expect(asked).toBe(`Repository map:\n${worktreePath}\n./: lib/ README.md\nlib/: price.js\n\nAdd it.`);
  expect(ledgerEntry).toMatchObject({ outcome: 'approved', answered: false, message: 'Added.', durationMs });
  expect(entries()).toEqual([
    expect.objectContaining({ type: 'pipeline.started', worktree: worktreePath }),
    ledgerEntry,
  ]);
  expect(sh('git status --porcelain; git log --format=%s')).toBe('?? draft.txt\nStart');
  expect(sh('git status --porcelain', worktreePath)).toBe('');

  sh(`git merge ${ledgerEntry.branch}`);
  expect(sh('git log -1 --format="%H %an %s" --name-only')).toBe(`${ledgerEntry.commit} Operator Add a fee\n\nfee.txt`);
  expect(existsSync(join(repo, 'coverage.txt'))).toBe(false);
});

test('a failed gate wipes the worktree and its branch, and saves the work without what the gate left', async () => {
  const { run, doing, sh, litter, entries } = setUp();
  process.env.SHOP_TOKEN = 'made-up-token-value';
  const result = await run({
    runAgent: doing('echo 1 > a.txt; git add -A; git commit -qm "Add a"; echo 2 > b.txt'),
    testCmd: shell('touch coverage.txt; echo "wrong fee $SHOP_TOKEN"; exit 3'),
  });

  expect(result).toMatchObject({
    worktreePath: null,
    approved: false,
    worktreeCleaned: true,
    verify: { passed: false },
  });
  expect(result.ledgerEntry).toMatchObject({
    outcome: 'failed',
    reason: expect.stringContaining('wrong fee [redacted]'),
  });
  expect(existsSync(entries()[0].worktree)).toBe(false);
  expect(litter()).toBe('');
  const { ref } = result.ledgerEntry;
  expect(sh(`git gc -q --prune=now; git diff --name-only main ${ref}; git log --format=%s main..${ref}`)).toBe(
    'a.txt\nb.txt\nAdd a fee\nAdd a',
  );
});

test.each([
  ['committed and uncommitted', 'echo 1 > a.txt; git add -A; git commit -qm a; echo 2 > b.txt', 'a.txt\nb.txt'],
  ['committed only', 'echo 1 > a.txt; git add -A; git commit -qm a', 'a.txt'],
  ['committed, in a worktree that it deleted', 'echo 1 > a.txt; git add -A; git commit -qm a; rm -rf "$PWD"', 'a.txt'],
])("an agent's own error is rethrown once its work is saved: %s", async (_, script, saved) => {
  const { run, sh, litter, entries } = setUp();
  const error = new Error('out of ideas');
  const runAgent = (cwd) => {
    sh(script, cwd);
    throw error;
  };
  await expect(run({ runAgent })).rejects.toBe(error);
  const [, ended] = entries();
  expect(ended).toMatchObject({ outcome: 'error', reason: 'out of ideas' });
  expect(sh(`git diff --name-only main ${ended.ref}`)).toBe(saved);
  expect(litter()).toBe('');
});

test('what the agent leaves on another branch is what is verified, and what it abandoned is kept', async () => {
  const { run, doing, sh } = setUp();
  const { ledgerEntry } = await run({
    runAgent: doing('echo 1 > a.txt; git add -A; git commit -qm a; git checkout -q --detach HEAD~; echo 2 > b.txt'),
  });
  expect(sh(`git diff --name-only main ${ledgerEntry.branch}`)).toBe('b.txt');
  expect(sh('git log --format=%s --glob=refs/cplat --not main')).toBe('a');
});

test('a worktree whose work no commit can hold is neither approved nor deleted', async () => {
  const { run, doing, entries } = setUp();
  const nested = 'git init -q vendor; cd vendor; echo 1 > x; git add x; git commit -qm x';
  await expect(run({ runAgent: doing(nested) })).rejects.toThrow('vendor is a repository of its own');
  await expect(run({ runAgent: doing('mkdir vendor; echo 1 > vendor/x; rm .git') })).rejects.toThrow('no longer a git');
  const ended = entries().filter(({ type }) => type === 'pipeline.ended');
  expect(ended.map(({ worktree }) => existsSync(join(worktree, 'vendor/x')))).toEqual([true, true]);
  for (const { reason } of ended) expect(reason).toContain('The worktree was kept');
});

test('calls made at once do not collide, whatever they are named, even with no git identity', async () => {
  const { run, sh, home, entries } = setUp();
  rmSync(join(home, '.gitconfig'));
  sh('git config user.useConfigOnly true');
  const names = ['fix', 'fix', 'feat/Añadir café', '../..', '--help', '日本語', 'a.lock\n$(id) @{1}', 'x'.repeat(5000)];
  const results = await Promise.all(
    names.map((taskName, n) =>
      run({ taskName, testCmd: [n % 2 ? 'false' : 'true'], runAgent: async (cwd) => sh(`echo ${n} > n.txt`, cwd) }),
    ),
  );
  expect(results.map(({ ledgerEntry }) => ledgerEntry.taskName)).toEqual(names);
  expect(results.map(({ approved }) => approved)).toEqual(names.map((_, n) => n % 2 === 0));
  const kept = results.map(({ ledgerEntry: { branch, ref } }) => sh(`git show ${branch ?? ref}:n.txt`));
  expect(kept).toEqual(names.map((_, n) => `${n}`));
  expect(new Set(entries().map((entry) => entry.run)).size).toBe(names.length);
});

test('a bad spec is refused by the name of its field, and nothing is created', async () => {
  const { run, sh, repo, root, home } = setUp();
  sh('git init -q ../empty');
  const cases = [
    [{ taskName: ' ' }, 'taskName: must not be empty'],
    [{ agentPrompt: undefined }, 'agentPrompt is missing'],
    [{ repoRoot: join(root, 'nowhere') }, 'repoRoot: there is no folder'],
    [{ repoRoot: '' }, 'repoRoot: there is no folder'],
    [{ repoRoot: home }, /repoRoot: .* is not in a git repository/],
    [{ repoRoot: join(root, 'empty') }, /repoRoot: .* has no commit/],
    [{ buildCmd: [] }, 'buildCmd: must start with a program'],
    [{ testCmd: 'npm test' }, 'testCmd: expected a list of words'],
    [{ lintCmd: ['eslint', 3] }, 'lintCmd[1]: expected text'],
    [{ lintCommand: ['true'] }, /unknown key "lintCommand"/],
    [{ runAgent: 'claude' }, 'runAgent: expected a function'],
  ];
  for (const [changes, message] of cases) await expect(run(changes)).rejects.toThrow(message);
  await expect(runPipeline(undefined)).rejects.toThrow(Refusal);
  expect([join(repo, '.git/cplat'), join(root, 'empty/.git/cplat'), join(home, '.local')].filter(existsSync)).toEqual(
    [],
  );
});
