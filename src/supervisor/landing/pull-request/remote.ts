import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pushFrom } from '../../../host/git/push.ts';
import { failureOf, git, tryGit } from '../../../host/git/run.ts';
import type { Worktree } from '../../../host/git/worktree.ts';
import { shellQuote } from '../../../host/text/text.ts';
import { Escalation, type Run } from '../../run.ts';
import { Outage, REQUEST_TIMEOUT_MS } from './patience.ts';

export type RemoteTools = Pick<Run, 'journal' | 'branch' | 'repository' | 'config' | 'signal'>;

interface Remote {
  name: string;
  url: string;
  /** Undefined for a local path. */
  host: string | undefined;
  /** `owner/name`. */
  repository: string | undefined;
}

export function remoteAt(name: string, url: string): Remote {
  const hosted = /^(?:(?!file:)\w+:\/\/)?(?:[^/]+@)?([\w.-]+)(?::\d+\/|:\/?|\/)([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/;
  const [, host, owner, repo] = (url.includes(':') && hosted.exec(url)) || [];
  return { name, url, host, repository: host && `${owner}/${repo}` };
}

/** With their URLs as they were typed, before any `insteadOf`. */
export async function listRemotes(cwd: string): Promise<Remote[]> {
  const { stdout } = await tryGit(cwd, ['config', '--get-regexp', '^remote\\..*\\.url$']);
  return [...stdout.matchAll(/^remote\.(\S+)\.url (.*)$/gm)].map(([, name = '', url = '']) => remoteAt(name, url));
}

/** The base comes from the remote of gh's repository. The branch goes there too, unless `origin` is a fork of it. */
export function chooseRemotes(remotes: Remote[], repository: string): { base: Remote; feature: Remote } | undefined {
  const origin = remotes.find(({ name }) => name === 'origin');
  const named = [origin, ...remotes].find((remote) => remote?.repository?.toLowerCase() === repository.toLowerCase());
  const base = named ?? origin ?? (remotes.length === 1 ? remotes[0] : undefined);
  return base && { base, feature: origin && origin.host === base.host ? origin : base };
}

/** Where a run keeps the remote's base. A ref of its own, so that the operator's refs stay as they are. */
export function remoteBaseRef(run: string): string {
  return `refs/cplat/${run}/remote-base`;
}

/** The base and the feature branch as the remote has them. */
export class RemoteBranches {
  #featureTip: string | undefined;

  constructor(
    readonly tools: RemoteTools,
    readonly baseRemote: Remote,
    readonly featureRemote: Remote,
  ) {}

  /** Their tips, with the commits fetched. Undefined where the branch does not exist. */
  async fetch(): Promise<{ base: string | undefined; feature: string | undefined }> {
    const { journal, branch, repository } = this.tools;
    const { id, started } = journal.history;
    const base = await this.#fetchTip(this.baseRemote, started.base);
    const feature = await this.#fetchTip(this.featureRemote, branch.name);
    this.#featureTip = feature;
    const ref = remoteBaseRef(id);
    if (base && (await branch.objects.commit(ref))?.id !== base) {
      rmSync(join(repository.commonDir, `${ref}.lock`), { force: true });
      await git(branch.objects.cwd, ['update-ref', ref, base]);
    }
    return { base, feature };
  }

  async push(worktree: Worktree, commit: string): Promise<'pushed' | 'moved'> {
    const { branch, config, signal } = this.tools;
    const { name, url } = this.featureRemote;
    const remote = url.startsWith('.') ? resolve(branch.objects.cwd, url) : name;
    const push = { remote, url, commit, ref: `refs/heads/${branch.name}`, from: this.#featureTip };
    const result = await pushFrom(worktree, push, { signal, timeoutMs: config.gateTimeoutMs });
    if (result.passed) return 'pushed';
    if (/^!.*\[rejected\]/m.test(result.stdout)) return 'moved';
    const said = failureOf(['push'], result).message;
    const died = result.exitCode === 128 && !/denied|\b40[13]\b|authentication/i.test(said);
    if (died) throw new Outage(`${branch.name} could not be pushed to ${name}`, said);
    const advice = `Nothing was forced. To try it yourself: git push ${shellQuote(name)} ${shellQuote(branch.name)}`;
    throw new Escalation('environment', `the push of ${branch.name} to ${name} was rejected`, `${said}\n${advice}`);
  }

  async #fetchTip(remote: Remote, name: string): Promise<string | undefined> {
    const ref = `refs/heads/${name}`;
    const listing = await this.#ask(remote, ['ls-remote', '--', remote.name, ref]);
    const tip = listing
      .split('\n')
      .find((line) => line.endsWith(`\t${ref}`))
      ?.split('\t')[0];
    if (!tip || (await this.tools.branch.objects.commit(tip))) return tip;
    const nothingElse = ['--refmap=', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
    await this.#ask(remote, ['fetch', '--quiet', '--no-auto-maintenance', ...nothingElse, '--', remote.name, ref]);
    if (await this.tools.branch.objects.commit(tip)) return tip;
    throw new Outage(`${name} could not be fetched from ${remote.name}`, 'It was rewritten while it was fetched.');
  }

  async #ask(remote: Remote, args: string[]): Promise<string> {
    const { branch, config, signal } = this.tools;
    const timeoutMs = args[0] === 'fetch' ? config.gateTimeoutMs : REQUEST_TIMEOUT_MS;
    const result = await tryGit(branch.objects.cwd, args, { signal, timeoutMs });
    if (result.passed) return result.stdout;
    throw new Outage(`the remote ${remote.name} cannot be read`, failureOf(args, result).message);
  }
}
