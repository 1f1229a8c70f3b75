import { expect } from 'vitest';
import { WorktreeManager } from '../../../src/host/git/worktree-manager.ts';
import { requireSandbox } from '../../../src/host/sandbox/trial.ts';
import { libraryRepo } from '../../support/library.ts';

export const BRANCH = 'feature/mine';

/** A confined worktree on a branch, in a repository that `prepare` has had its way with. */
export async function confined(prepare = () => {}, { grants, files } = {}) {
  const machine = libraryRepo(files);
  await prepare(machine);
  const manager = new WorktreeManager(machine.repo);
  const saved = [];
  const sandbox = await requireSandbox(manager.repository, grants);
  manager.confine(sandbox, { id: 'test', onSaved: (ref, what) => saved.push({ ref, what }) });
  const worktree = await manager.createAt(manager.pathFor('work'), { branch: BRANCH });
  const attempt = (script, needs) => worktree.runStep('test', script, { role: 'git', ...needs });
  /** What the script printed. It must pass. */
  async function run(script, needs) {
    const { passed, output } = await attempt(`set -e\n${script}`, needs);
    expect(passed, output).toBe(true);
    return output.trim();
  }
  return { ...machine, manager, sandbox, worktree, saved, attempt, run };
}
