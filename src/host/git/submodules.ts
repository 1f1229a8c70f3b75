import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../errors.ts';
import { shellQuote } from '../text/text.ts';
import { configEnv, git, tryGit } from './run.ts';
import { savedRefFor } from './worktree.ts';

async function submodulesOf(checkout: string): Promise<{ name: string; path: string }[]> {
  if (!existsSync(join(checkout, '.gitmodules'))) return [];
  const { stdout } = await tryGit(checkout, ['config', '-z', '--file', '.gitmodules', '--get-regexp', '\\.path$']);
  return [...stdout.matchAll(/submodule\.([^\0]+)\.path\n([^\0]+)/g)].map(([, name = '', path = '']) => ({
    name,
    path,
  }));
}

/** Checks out the submodules that the operator has, cloned from their copies: that needs no network and no login. */
export async function copySubmodules(from: string, to: string): Promise<void> {
  for (const { name, path } of await submodulesOf(to)) {
    const source = join(from, path);
    if (!existsSync(join(source, '.git'))) continue;
    const env = configEnv({
      [`submodule.${name}.url`]: source,
      [`submodule.${name}.active`]: 'true',
      'protocol.file.allow': 'always',
    });
    const { passed, output } = await tryGit(to, ['submodule', 'update', '--quiet', '--', path], { env });
    if (!passed) {
      throw new Refusal(
        `The submodule ${path} cannot be checked out at the commit that the branch names: your copy of it may lack that one.\n${output.trim()}\nType: git -C ${shellQuote(source)} fetch`,
      );
    }
    await copySubmodules(source, join(to, path));
  }
}

/** A worktree's submodules keep their objects in its git dir, so commits made in one would go when it goes. */
export async function keepSubmoduleCommits(from: string, to: string, owner: string): Promise<void> {
  for (const { path } of await submodulesOf(from)) {
    const [source, target] = [join(from, path), join(to, path)];
    if (!existsSync(join(source, '.git')) || !existsSync(join(target, '.git'))) continue;
    const head = await git(source, ['rev-parse', 'HEAD']);
    if (!(await tryGit(target, ['cat-file', '-e', head])).passed) {
      const env = configEnv({ 'protocol.file.allow': 'always' });
      await git(target, ['fetch', '--quiet', source, `HEAD:${savedRefFor(owner, head)}`], { env });
    }
    await keepSubmoduleCommits(source, target, owner);
  }
}

/** Whether a remote of the operator's copy of the submodule has the commit. */
export async function isPublished(root: string, path: string, commit: string): Promise<boolean> {
  const copy = join(root, path);
  if (!existsSync(join(copy, '.git'))) return false;
  const args = ['for-each-ref', '--count=1', '--contains', commit, 'refs/remotes'];
  return (await tryGit(copy, args)).stdout !== '';
}
