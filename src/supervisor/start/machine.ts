import { type Account, requireAgent, requireClaude } from '../../agent/account.ts';
import type { Config } from '../../host/config/config.ts';
import { Refusal } from '../../host/errors.ts';
import type { Repository } from '../../host/git/repository.ts';
import { tryGit } from '../../host/git/run.ts';
import { requireOperatorMachine } from '../../host/process/trust.ts';
import type { Sandbox } from '../../host/sandbox/sandbox.ts';
import { chooseSandbox } from '../../host/sandbox/trial.ts';

/** `git merge-tree --write-tree` came with it. */
const OLDEST_GIT = [2, 38] as const;

export async function requireGit(root: string): Promise<string> {
  const [version, identity] = await Promise.all([
    tryGit(root, ['version']),
    tryGit(root, ['var', 'GIT_COMMITTER_IDENT']),
  ]);
  const [major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(version.stdout)?.slice(1).map(Number) ?? [];
  if ((major - OLDEST_GIT[0] || minor - OLDEST_GIT[1]) < 0) {
    throw new Refusal(
      `cplat needs git ${OLDEST_GIT.join('.')} or later, and found ${version.stdout.trim() || 'none'}.\nInstall a newer git.`,
    );
  }
  if (!identity.passed) {
    throw new Refusal(
      'git has no identity to commit with.\nType: git config --global user.name "Your Name" && git config --global user.email you@example.com',
    );
  }
  return version.stdout.trim();
}

/** What must hold before a full agent starts. Resolves to the account that will pay. */
export async function requireMachine(config: Config, root: string, sandbox: boolean | undefined): Promise<Account> {
  requireOperatorMachine();
  const [git, version, agent] = await Promise.allSettled([
    requireGit(root),
    config.agent.command ?? requireClaude(),
    requireAgent(config, root, sandbox),
  ]);
  if (git.status === 'rejected') throw git.reason;
  if (version.status === 'rejected') throw version.reason;
  if (agent.status === 'rejected') throw agent.reason;
  return agent.value;
}

/** `typed` is true for `--sandbox`, and false for `--no-sandbox`. */
export function requireMachineAndSandbox(
  repository: Repository,
  config: Config,
  typed: boolean | undefined,
  root = repository.root,
): Promise<[Account, Sandbox | undefined]> {
  return Promise.all([requireMachine(config, root, typed), chooseSandbox(repository, config.agent.sandbox, typed)]);
}
