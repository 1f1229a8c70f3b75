import type { StampedEvent } from '../../ledger/run-events.ts';

/** What a run's `pr.*` entries add up to. */
export class PullRequestHistory {
  number: number | undefined;
  url: string | undefined;
  /** The commits that cplat has put on the remote, oldest first. */
  readonly pushed = new Set<string>();
  /** The commits that someone else has. */
  readonly pulled = new Set<string>();
  /** The last commit whose red CI went to a session. */
  redAt: string | undefined;
  /** Sessions that have worked on red CI. */
  fixes = 0;
  /** The last commit that cplat asked GitHub to merge. */
  merging: string | undefined;
  merged = false;
  /** The last title that cplat gave it after it was opened. */
  title: string | undefined;
  /** When cplat last did something that sets CI off, in epoch milliseconds. */
  changedAt = 0;

  apply(event: Extract<StampedEvent, { type: `pr.${string}` }>): void {
    if (event.type === 'pr.opened') [this.number, this.url] = [event.number, event.url];
    if (event.type === 'pr.pushed') this.pushed.add(event.commit);
    if (event.type === 'pr.titled') this.title = event.title;
    if (['pr.opened', 'pr.pushed', 'pr.titled'].includes(event.type)) this.changedAt = Date.parse(event.at);
    if (event.type === 'pr.pulled') this.pulled.add(event.commit);
    if (event.type === 'pr.red') this.redAt = event.commit;
    if (event.type === 'pr.merging') this.merging = event.commit;
    if (event.type === 'pr.merged') this.merged = true;
  }
}
