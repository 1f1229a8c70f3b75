import * as z from 'zod';
import { Declined, type Gh } from './gh.ts';

const repositorySchema = z.object({
  full_name: z.string(),
  html_url: z.string().nullish(),
  permissions: z.object({ pull: z.boolean(), push: z.boolean() }).partial().nullish(),
  archived: z.boolean().nullish(),
  allow_merge_commit: z.boolean().nullish(),
  allow_squash_merge: z.boolean().nullish(),
  allow_rebase_merge: z.boolean().nullish(),
});

const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  title: z.string().nullish(),
  body: z.string().nullish(),
  draft: z.boolean().nullish(),
  merged: z.boolean().nullish(),
  merged_at: z.string().nullish(),
  mergeable_state: z.string().nullish(),
  head: z.object({ ref: z.string(), sha: z.string() }),
  base: z.object({ ref: z.string() }),
});

export type GitHubRepository = z.infer<typeof repositorySchema>;
export type Pull = z.infer<typeof pullSchema>;
export type MergeAnswer = { kind: 'merged' } | { kind: 'moved' | 'refused'; said: string };

export function findRepository(gh: Gh): Promise<GitHubRepository> {
  return gh.get('repos/{owner}/{repo}', repositorySchema);
}

/** An app's token is shown with no permission at all, whatever it may do. */
export function isReadOnly({ permissions }: GitHubRepository): boolean {
  return permissions?.pull === true && permissions.push === false;
}

export function isMerged(pull: Pull): boolean {
  return Boolean(pull.merged || pull.merged_at);
}

/** The pull requests of one branch. */
export class Pulls {
  readonly #path: string;
  readonly #head: string;

  /** `fork` is the `owner/name` that has the branch, if that is another repository. */
  constructor(
    readonly gh: Gh,
    readonly repository: GitHubRepository,
    readonly fork: string | undefined,
    readonly branch: string,
  ) {
    this.#path = `repos/${repository.full_name}/pulls`;
    this.#head = `${(fork ?? repository.full_name).split('/')[0]}:${branch}`;
  }

  get(number: number): Promise<Pull> {
    return this.gh.get(`${this.#path}/${number}`, pullSchema);
  }

  /** Open or not, newest first. */
  async all(): Promise<Pull[]> {
    const query = new URLSearchParams({ head: this.#head, state: 'all', per_page: '100' });
    const pulls = await this.gh.get(`${this.#path}?${query}`, z.array(pullSchema));
    return pulls.filter(({ head }) => head.ref === this.branch);
  }

  open(fields: { base: string; title: string; body: string }): Promise<Pull> {
    // The owner alone does not tell a fork from a repository of the same organisation.
    const head = this.fork ? { head: this.#head, head_repo: this.fork } : { head: this.branch };
    return this.gh.send('POST', this.#path, { ...fields, ...head }, pullSchema);
  }

  async edit(number: number, fields: { body: string } | { title: string }): Promise<void> {
    await this.gh.send('PATCH', `${this.#path}/${number}`, fields, z.unknown());
  }

  /** Those of the last pull requests that people wrote, and that were merged. */
  async recentTitles(): Promise<string[]> {
    const author = z.object({ type: z.string() }).nullish();
    const listed = z.array(z.object({ title: z.string(), merged_at: z.string().nullish(), user: author }));
    const pulls = await this.gh.get(`${this.#path}?state=closed&per_page=30`, listed);
    return pulls.filter(({ merged_at, user }) => merged_at && user?.type !== 'Bot').map(({ title }) => title);
  }

  /** GitHub merges only if the pull request's head is still `sha`. */
  async merge(number: number, sha: string, squashFirst = false): Promise<MergeAnswer> {
    const { allow_merge_commit: merge, allow_squash_merge: squash, allow_rebase_merge: rebase } = this.repository;
    const answer = z.object({ merged: z.boolean().optional(), message: z.string().optional() });
    let said = 'The repository allows no merge method.';
    for (const [method, allowed] of Object.entries(
      squashFirst ? { squash, rebase, merge } : { merge, squash, rebase },
    )) {
      if (allowed === false) continue;
      try {
        const reply = await this.gh.send('PUT', `${this.#path}/${number}/merge`, { sha, merge_method: method }, answer);
        return reply.merged === false ? { kind: 'refused', said: reply.message ?? '' } : { kind: 'merged' };
      } catch (error) {
        if (!(error instanceof Declined)) throw error;
        said = error.said;
        if (error.status === 409 || /branch was modified|already in progress/i.test(said))
          return { kind: 'moved', said };
        // A rule of the base, such as linear history, can forbid a method that the repository's settings allow.
        if (!/merge commits|(?:squash|rebase) merges|merge method/i.test(said)) break;
      }
    }
    return { kind: 'refused', said };
  }
}
