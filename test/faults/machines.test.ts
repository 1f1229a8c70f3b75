// Other tests start from a spotless HOME. These have the settings that people's own machines have.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WorktreeManager } from '../../src/host/git/worktree-manager.ts';
import { runCommand } from '../../src/host/process/run.ts';
import { libraryRepo } from '../support/library.ts';
import { bash } from '../support/model.ts';
import { commit, feeTest, PLAN, RUN, shop, write } from '../support/shop.ts';
import { exits, world } from '../support/world.ts';
import { smallRun } from './support.ts';

const configure = (...settings) => settings.map((setting) => `git config --global ${setting}`).join('\n');

test('a run lands from a sparse checkout with a git dir elsewhere, husky, strict hooks and an odd environment', async () => {
  const project = shop({ tasks: 1, planned: false });
  const conventional = (script) => script.replace('-m "', '-m "feat: ');
  const agent = project.agentWith({
    plan: conventional(project.work.plan),
    'red-tests': write('test/fee1.test.js', feeTest(1)) + commit('test: the fee'),
    'task:t1': ({ turn }) => {
      if (turn > 0) return undefined;
      w.sh('echo more >> README.md; git commit -qam "docs: more"');
      return bash(conventional(project.work['task:t1']));
    },
  });
  const files = {
    ...project.files,
    '.gitignore': '.husky/_\nCLAUDE.local.md\n',
    '.husky/_/helper.sh': 'PATTERN="^(feat|test|docs|chore): "\n',
    '.husky/commit-msg': '#!/bin/sh\n. .husky/_/helper.sh\ngrep -qE "$PATTERN" "$1"\n',
    'CLAUDE.local.md': 'Prefer tabs.\n',
  };
  const w = await world({ files, agent });
  w.sh(`git init -q --separate-git-dir ../elsewhere; git config core.hooksPath .husky; git tag main
    git sparse-checkout set lib test .husky; mkdir -p docs/specs/${RUN}
    git show HEAD:docs/specs/${RUN}/spec.md > docs/specs/${RUN}/spec.md
    mkdir ../disk; ln -s ../disk ~/.local
    ${configure('color.ui always', 'diff.noprefix true', 'diff.external false', 'merge.ff only', 'merge.autoStash true')}
    ${configure('status.showUntrackedFiles no', 'submodule.recurse true', 'log.showSignature true', 'rerere.enabled true')}`);
  const env = { TMPDIR: join(w.root, 'gone'), XDG_STATE_HOME: 'my state', GIT_GLOB_PATHSPECS: '1' };
  await exits(0, w.start([...w.argv, 'ship', RUN, '--yes'], { env }));

  expect(w.units()).toEqual(['plan', 'red-tests', 'task:t1']);
  expect(w.sessions[0].prompt).toContain('Prefer tabs.');
  expect(w.sh('git log -1 --format=%s')).toBe('chore: merge main');
  expect(w.sh(`git diff --no-color --name-only --diff-filter=A ${w.firstCommit} HEAD`).split('\n')).toEqual([
    PLAN,
    'lib/fee1.js',
    'test/fee1.test.js',
  ]);
  expect(w.sh('git status --porcelain -unormal; ls lib/fee1.js; ls ../disk/state')).toBe('lib/fee1.js\ncplat');
});

test('a reftable repository with relative worktree paths lands, and keeps its stash', async ({ skip }) => {
  const run = await smallRun(({ turn }) => (turn === 0 ? bash(`git stash drop\n${run.work['task:t1']}`) : undefined));
  skip(!run.sh('git init -h 2>&1 || :').includes('ref-format'), 'needs git 2.45');
  run.sh(`rm -rf .git; git init -q -b main --ref-format=reftable; git add -A; git commit -qm Start
    ${configure('worktree.useRelativePaths true')}; echo mine >> README.md; git stash -q`);
  const stash = run.sh('git rev-parse stash');
  await exits(0, run.ship());
  expect(run.sh('git rev-parse stash')).toBe(stash);
  expect(run.sh('git worktree list').split('\n')).toHaveLength(1);
});

test('work is kept though git is set to refuse its line endings, or to hide a changed submodule', async () => {
  const { repo, sh } = libraryRepo();
  sh(`git clone -q . ../part; git -c protocol.file.allow=always submodule -q add ../part part
    git config -f .gitmodules submodule.part.ignore dirty; git commit -qam Part`);
  sh(configure('core.ignoreStat true'));
  const manager = new WorktreeManager(repo);
  const worktree = await manager.create('task');
  sh(configure('core.autocrlf input', 'core.safecrlf true', 'status.showUntrackedFiles no'));
  sh(`printf 'a\\r\\n' > README.md; echo new > part/new.txt`, worktree.path);
  const removal = await manager.remove(worktree);
  expect(removal).toMatchObject({ removed: false, holds: 'part' });
  expect(sh(`git show ${removal.savedRef}:README.md`)).toBe('a');
});

test('a locked key, a repository that git refuses and a cplat.yaml in a subfolder are named before any session', async () => {
  const run = await smallRun();
  run.write({ signer: '#!/bin/sh\necho cannot open /dev/tty >&2; exit 2\n' }, run.bin);
  run.sh(configure('commit.gpgSign true', 'gpg.program signer'));
  expect((await exits(2, run.ship())).out).toContain('git cannot sign without a terminal');
  const foreign = run.start([...run.argv, 'ship', RUN], { env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' } });
  expect((await exits(2, foreign)).out).toContain('safe.directory');
  run.sh('git mv cplat.yaml lib');
  const below = run.start([...run.argv, 'ship', RUN], { cwd: join(run.repo, 'lib') });
  expect((await exits(2, below)).out).toContain('lib/cplat.yaml is not read');
  expect(run.sessions).toEqual([]);
});

test('a program may open its input by name after all of it has been written', async () => {
  const options = { cwd: '/', input: '$HOME `é` \\n\nEND\n', pipes: { stdin: true, stdout: true } };
  const result = await runCommand('cat; cat /dev/stdin >/dev/null; exit 7', options);
  expect(result).toMatchObject({ exitCode: 7, output: options.input });
});
