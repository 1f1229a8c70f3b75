import { join } from 'node:path';
import { writeOrRemove } from '../../host/files/files.ts';
import { failureOf } from '../../host/git/run.ts';
import type { TreeEntry } from '../../host/git/trees.ts';
import type { StepOptions } from '../../host/process/step.ts';
import { Escalation } from '../run.ts';
import { MOST_HOOK_TRIES } from './git-hooks.ts';
import type { RunWorktree } from './run-worktree.ts';
import { requireSigning } from './signing.ts';
import { withTicket } from './subjects.ts';

export interface OwnCommit {
  message: string;
  /** Undefined removes the file. */
  files: Map<string, string | Buffer | TreeEntry | undefined>;
  /** For while red tests remain, which a pre-commit hook would refuse. */
  skipHooks: boolean;
}

/** Commits some files, as the operator and with their hooks and signing. Any other uncommitted edit stays as it is. */
export async function commitFiles(
  work: RunWorktree,
  { message, files, skipHooks }: OwnCommit,
  options: StepOptions,
): Promise<void> {
  const { worktree } = work;
  const paths = [...files.keys()];
  work.touched();
  if (await worktree.git(['status', '--porcelain', '--', ...paths])) await work.save(`edits to ${paths.join(', ')}`);

  for (const [path, content] of files) {
    if (typeof content !== 'object' || Buffer.isBuffer(content)) writeOrRemove(join(worktree.path, path), content);
    else {
      await worktree.git(['update-index', '--add', '--replace', '--cacheinfo', content.mode, content.id, path]);
      await worktree.git(['checkout-index', '--force', '--', path]);
    }
  }
  await worktree.git(['update-index', '--add', '--remove', '--', ...paths]);
  work.touched();
  if ((await worktree.tryGit(['diff', '--cached', '--quiet', '--', ...paths])).passed) return;
  const refusal = await commitStaged(work, { message, skipHooks }, options, paths);
  if (refusal === undefined) return;
  await worktree.tryGit(['restore', '--source=HEAD', '--staged', '--worktree', '--', ...paths]);
  await requireSigning(work.worktree, options);
  throw new Escalation('environment', `git refused cplat's commit "${message}"`, refusal);
}

/** Commits what is staged, or only `paths` of it. Resolves to what git or a hook said, if it refused. */
export async function commitStaged(
  work: RunWorktree,
  { message, skipHooks }: Omit<OwnCommit, 'files'>,
  options: StepOptions,
  paths?: string[],
): Promise<string | undefined> {
  const { worktree } = work;
  const only = paths ? ['--only', '--', ...paths.map((path) => `:(literal)${path}`)] : [];
  const args = [
    'commit',
    '--quiet',
    ...(skipHooks ? ['--no-verify'] : []),
    '-m',
    withTicket(work.journal.history, message),
    ...only,
  ];
  for (let tries = 1; ; tries++) {
    const result = await worktree.tryGit(args, options).finally(() => work.touched());
    if (result.passed) return undefined;
    const rewritten = !skipHooks && !(await worktree.tryGit(['diff', '--quiet', '--', ...(paths ?? [])])).passed;
    if (!rewritten || result.timedOut || tries === MOST_HOOK_TRIES) return failureOf(args, result).message;
    await worktree.git(['add', '--update', '--', ...(paths ?? [])]);
  }
}
