import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { WorktreeManager } from '../../../src/index.ts';
import { libraryRepo } from '../../support/library.ts';

function setUp(files?) {
  const rig = libraryRepo(files);
  return { ...rig, manager: new WorktreeManager(rig.repo) };
}

test('a worktree lies outside the repository, starts where it is told, and leaves no ref if nobody worked', async () => {
  const { manager, sh, home, litter } = setUp();
  sh('git tag old; git commit -q --allow-empty -m Later');
  const worktree = await manager.create('Añadir café/té', { from: 'old' });
  expect(worktree.path.startsWith(join(home, '.local/state/cplat/my-shop-'))).toBe(true);
  expect(sh('git branch --show-current; git log --format=%s', worktree.path)).toMatch(
    /^cplat-run\/anadir-cafe-te-\w{8}\nStart$/,
  );
  expect(await manager.wipe(worktree)).toEqual({ removed: true, savedRef: undefined });
  await expect(manager.create('x', { from: '--all' })).rejects.toThrow('no branch or commit called "--all"');
  expect(litter()).toBe('');
});

test("remove saves staged and unstaged edits, and spares the branch and the operator's absent worktree", async () => {
  const { manager, sh } = setUp();
  sh('git worktree add -q --detach ../usb; mv ../usb ../unmounted');
  const worktree = await manager.create('fee');
  sh('echo staged > a; git add a; echo later > a; mkdir locked; echo new > locked/b; chmod a-w locked', worktree.path);
  const { savedRef } = await manager.remove(worktree);
  expect(sh(`git show ${savedRef}:a ${savedRef}^2:a ${savedRef}:locked/b`)).toBe('later\nstaged\nnew');
  expect(existsSync(worktree.path)).toBe(false);
  expect(sh('git worktree list; git branch')).toMatch(/\/usb [\s\S]*cplat-run\/fee-/);
});

test('a nested repository is never deleted, even once it is committed', async () => {
  const { manager, sh } = setUp();
  const worktree = await manager.create('fee');
  sh('git init -q vendor; git -C vendor commit -q --allow-empty -m x', worktree.path);
  expect(await manager.remove(worktree)).toMatchObject({ removed: false, holds: 'vendor/' });
  sh('git add -A; git commit -qm vendor', worktree.path);
  expect(await manager.wipe(worktree)).toMatchObject({ removed: false, holds: 'vendor' });
  expect(sh('git -C vendor log --format=%s', worktree.path)).toBe('x');
});

test('submodules are checked out, edits in one are not passed off as committed, and its commits outlive a wipe', async () => {
  const { manager, sh } = setUp();
  sh(`git init -q ../dep; cd ../dep; echo 1 > d; git add d; git commit -qm d; cd -
    git -c protocol.file.allow=always submodule -q add ../dep dep; git commit -qm dep`);
  const worktree = await manager.create('fee');
  sh('echo 2 >> dep/d', worktree.path);
  await expect(worktree.commitAll()).rejects.toThrow('dep is a repository of its own');
  sh('git -C dep commit -qam more', worktree.path);
  expect((await worktree.commitAll()).changed).toEqual(['dep']);
  const { savedRef } = await manager.wipe(worktree);
  expect(sh(`git -C dep show "$(git rev-parse ${savedRef}:dep):d"`)).toBe('1\n2');
});

test('what a crash left is moved aside, and a checkout that fails leaves nothing', async () => {
  const { manager, sh, litter } = setUp({ '.gitattributes': '* filter=broken\n' });
  const path = manager.pathFor('run/work');
  sh(`mkdir -p '${path}'; touch '${path}/half'`);
  await manager.createAt(path);
  await manager.discard(path);
  expect(readdirSync(dirname(path), { recursive: true })).toContainEqual(expect.stringMatching(/^work\.\d+\/half$/));

  sh('git config filter.broken.smudge false; git config filter.broken.required true');
  await expect(manager.create('fee')).rejects.toThrow('smudge filter broken failed');
  expect(litter()).toBe('');
});
