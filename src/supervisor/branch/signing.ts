import { signsCommits } from '../../host/git/run.ts';
import type { Worktree } from '../../host/git/worktree.ts';
import type { StepOptions } from '../../host/process/step.ts';
import { Escalation } from '../run.ts';

/** A key whose passphrase is asked for on the terminal signs for the operator, and for no session. */
export async function signingFailure(worktree: Worktree, options: StepOptions): Promise<Escalation | undefined> {
  if (!(await signsCommits(worktree.path))) return undefined;
  const { passed, output } = await worktree.tryGit(
    ['commit-tree', '-S', '-m', 'A trial of signing', 'HEAD^{tree}'],
    options,
  );
  if (passed) return undefined;
  return new Escalation(
    'environment',
    'signing fails: commit.gpgSign is set, and git cannot sign without a terminal',
    `${output.trim()}\nUnlock the key in ssh-agent or gpg-agent, for longer than the run will take.`,
  );
}

export async function requireSigning(worktree: Worktree, options: StepOptions): Promise<void> {
  const failure = await signingFailure(worktree, options);
  if (failure) throw failure;
}
