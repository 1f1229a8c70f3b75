import * as z from 'zod';
import { Escalation } from '../../run.ts';
import { Declined, unlessDeclined } from './gh.ts';
import type { MergeAnswer, Pull, Pulls } from './github.ts';
import { behind, type Step } from './step.ts';
import type { Waits } from './waits.ts';

const PLACE = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { id state isMergeQueueEnabled isInMergeQueue } }
}`;
/** `gh pr merge` would turn on auto-merge instead, which a repository can forbid, and which outlives the commit. */
const JOIN = `mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { mergeQueueEntry { id } }
}`;

const placeSchema = z.object({
  id: z.string(),
  state: z.string(),
  isMergeQueueEnabled: z.boolean(),
  isInMergeQueue: z.boolean(),
});
type Place = z.infer<typeof placeSchema>;

/** The base's merge queue, which only GraphQL knows of. */
export class MergeQueue {
  #place: Place | 'no queue' | undefined;
  /** The commits that have been in the queue during this call. */
  readonly #joined = new Set<string>();

  constructor(
    readonly pulls: Pulls,
    readonly waits: Waits,
  ) {}

  /** As of the last `step`. */
  get exists(): boolean {
    return typeof this.#place === 'object';
  }

  hasDropped(commit: string): boolean {
    return this.#joined.has(commit);
  }

  /** The wait for an open pull request that is in the queue. Undefined if it is not. */
  async step({ number, head, html_url: url }: Pull): Promise<Step | undefined> {
    if (this.#place === 'no queue') return undefined;
    const place = await this.#placeOf(number);
    this.#place = place?.isMergeQueueEnabled ? place : 'no queue';
    if (place?.isMergeQueueEnabled && place.state !== 'OPEN') return behind(undefined);
    if (!place?.isInMergeQueue) return undefined;
    this.#joined.add(head.sha);
    const hasNews = async (): Promise<boolean> => !(await this.#placeOf(number))?.isInMergeQueue;
    return this.waits.step(
      { commit: head.sha, kind: 'queued', reason: 'waiting in the merge queue', hasNews },
      (waited) => new Escalation('environment', `it is still in the merge queue after ${waited}`, `Look at ${url}`),
    );
  }

  /** GitHub takes it only if the pull request's head is still `commit`. */
  async join(commit: string, url: string): Promise<MergeAnswer> {
    if (this.hasDropped(commit))
      throw new Escalation('decision', 'the merge queue dropped the pull request', `It says why at ${url}`);
    try {
      await this.pulls.gh.graphql(JOIN, { id: (this.#place as Place).id, head: commit }, z.object({}));
      this.#joined.add(commit);
      return { kind: 'moved', said: 'queued' };
    } catch (error) {
      if (!(error instanceof Declined)) throw error;
      return { kind: /head (?:oid|sha|branch)|already/i.test(error.said) ? 'moved' : 'refused', said: error.said };
    }
  }

  /** Undefined on a server too old to have queues. */
  async #placeOf(number: number): Promise<Place | undefined> {
    const [owner, name] = this.pulls.repository.full_name.split('/');
    const schema = z.object({ repository: z.object({ pullRequest: placeSchema }) });
    const answer = await this.pulls.gh.graphql(PLACE, { owner, name, number }, schema).catch(unlessDeclined);
    return answer?.repository.pullRequest;
  }
}
