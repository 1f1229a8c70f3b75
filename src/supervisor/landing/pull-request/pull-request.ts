import type { Commit } from '../../../host/git/objects.ts';
import { git, isAncestor } from '../../../host/git/run.ts';
import { oneLine, shellQuote, shortSha } from '../../../host/text/text.ts';
import type { Finding } from '../../decide.ts';
import { closingLine } from '../../intake/issue-name.ts';
import { reportOf } from '../../report/report.ts';
import { Escalation, forkOf, type Run } from '../../run.ts';
import type { LandAttempt, Landing } from '../landing.ts';
import { squash } from '../squash.ts';
import { titleOf } from '../title.ts';
import { describeRun, withDescription } from './body.ts';
import { isPublished, mergeStep, pullStep } from './branches.ts';
import { Ci } from './ci.ts';
import { type Connection, missingBase, refuseOtherCommits } from './connect.ts';
import { wantsConventionalTitles } from './expected.ts';
import { Declined } from './gh.ts';
import { isMerged, isReadOnly, type Pull } from './github.ts';
import { MergeQueue } from './merge-queue.ts';
import { backoffMs, Outage, patiently, pause } from './patience.ts';
import { behind, type Step } from './step.ts';
import { inTemplate, templateAt } from './template.ts';
import { Waits } from './waits.ts';

/** On a base that moves faster than CI runs, catching up would never end. */
const MOST_BASE_MERGES = 10;
/** Tries of one write on one commit. With their pauses, half a minute. */
const MOST_TRIES = 8;
/** GitHub works out whether a pull request can merge a moment after its last check. */
const SETTLING_LOOKS = 3;

/**
 * Lands through a pull request. Each look finds the one next step from git, GitHub and the ledger, and each write is
 * followed by a new look, so a crash or a lost answer repeats nothing.
 */
export class PullRequestLanding implements Landing {
  readonly #ci: Ci;
  readonly #queue: MergeQueue;
  readonly #tries = new Map<string, number>();
  #step: Step | undefined;
  #pull: Pull | undefined;
  #described: string | undefined;
  #recentTitles: string[] | undefined;
  /** The commit that the pull request is to have: the branch's, or its squash. */
  #published = '';

  constructor(
    readonly run: Run,
    readonly connection: Connection,
  ) {
    const waits = new Waits(run);
    this.#ci = new Ci(run, connection.pulls, waits);
    this.#queue = new MergeQueue(connection.pulls, waits);
  }

  async observe(head: Commit): Promise<Finding> {
    this.#step = await patiently(this.run.signal, () => this.#nextStep(head));
    return this.#step.finding;
  }

  async catchUp(): Promise<void> {
    await this.#step?.act?.();
  }

  prepareSession(): Promise<void> {
    return this.catchUp();
  }

  async land(head: Commit): Promise<LandAttempt> {
    const { journal, history, signal } = this.run;
    const [{ pulls }, commit] = [this.connection, this.#published];
    const { number, html_url: url, draft, mergeable_state: state } = this.#pull as Pull;
    const obstructed = (why: string): LandAttempt => ({ kind: 'obstructed', why });
    if (draft) return obstructed(`the pull request is a draft. Mark it ready: gh pr ready ${url}`);
    if (isReadOnly(pulls.repository)) return obstructed(`your login may not merge it. A maintainer can: ${url}`);
    const queued = this.#queue.exists;
    const looks = state === 'blocked' || state === 'unknown' ? this.#count(`settle ${head.id}`) : SETTLING_LOOKS;
    if (looks < SETTLING_LOOKS) return pause(backoffMs(looks), signal).then(() => ({ kind: 'moved' }));
    // Not even tried: with an administrator's login, the merge would go through in spite of the rule.
    if (state === 'blocked' && !queued)
      return obstructed(
        'GitHub blocks the merge: a required review or check is missing, or another rule of the base is not met.',
      );

    const answer = await this.#write(`merge ${head.id}`, () => {
      journal.record({ type: 'pr.merging', commit });
      return queued ? this.#queue.join(commit, url) : pulls.merge(number, commit, history.options.squash);
    });
    if (answer?.kind === 'refused') return obstructed(`GitHub will not merge it: ${answer.said}`);
    if (answer?.kind !== 'merged') return { kind: 'moved' };
    journal.record({ type: 'pr.merged', commit, own: true });
    return { kind: 'done' };
  }

  async #nextStep(head: Commit): Promise<Step> {
    const { run } = this;
    const { history } = run;
    const { remote } = this.connection;
    if (history.pr.merged) return { finding: { kind: 'met', landed: true } };
    // In this order, so that a head which GitHub shows is never newer than the one that was fetched.
    const pull = await this.#findPull(head);
    const { base, feature } = await remote.fetch();
    this.#pull = pull;
    if (pull && pull.number !== history.pr.number) return behind(() => this.#recordPull(pull, true));
    if (!base) throw missingBase(remote);
    if (pull && isMerged(pull) && pull.base.ref === history.started.base) return this.#afterMerge(pull, head, base);
    if (pull) this.#requireOpen(pull);
    // Before anything else, since GitHub takes no push to a branch that is in the queue.
    const inQueue = pull && history.command === 'ship' && (await this.#queue.step(pull));
    if (inQueue) return inQueue;
    // cplat was killed between the push and its record.
    if (feature && history.squashed.has(feature) && !history.pr.pushed.has(feature)) return this.#recordPush(feature);
    if (history.pr.pushed.size === 0) await refuseOtherCommits(remote, head.id, { base, feature });

    const theirs = feature && !(await isAncestor(run.branch.objects.cwd, feature, base)) ? feature : undefined;
    const incoming =
      (theirs && (await pullStep(run, remote, head, theirs))) || (await this.#baseStep(head, base, theirs));
    if (incoming) return incoming;
    if (!feature || !(await isPublished(run, head, feature))) return behind(() => this.#push(head, theirs));
    if (!history.pr.pushed.has(feature)) return this.#recordPush(feature);
    this.#published = feature;

    const description = await this.#describe(head);
    if (!pull) return behind(() => this.#open(head, base, description));
    const title = history.options.title && (await this.#title(head, base));
    // Once for each `--title`, so that a title which someone edits afterwards stays.
    if (title && title !== history.pr.title) return behind(() => this.#retitle(pull, title));
    const body = withDescription(pull.body ?? '', description);
    if (body !== pull.body && description !== this.#described)
      return behind(() => this.#rewriteBody(pull, body, description));
    return history.command === 'build' ? { finding: { kind: 'ready' } } : this.#ci.step(pull, feature, base, head);
  }

  /** The run's own pull request, unless another is open for the branch. Those of earlier runs do not count. */
  async #findPull(head: Commit): Promise<Pull | undefined> {
    const { history, branch, ready } = this.run;
    const { pulls } = this.connection;
    const known = history.pr.number === undefined ? undefined : await pulls.get(history.pr.number);
    if (known?.state === 'open') return known;
    const all = await pulls.all();
    const open = all.filter(({ state, number }) => state === 'open' && number !== known?.number);
    const ours = await branch.log(ready.origin, head);
    const isOurs = ({ head: { sha } }: Pull): boolean =>
      history.pr.pushed.has(sha) || (sha !== ready.origin && ours.has(sha));
    return open.find(({ base }) => base.ref === history.started.base) ?? open[0] ?? known ?? all.find(isOurs);
  }

  #requireOpen({ state, base, html_url: url }: Pull): void {
    const wanted = this.run.history.started.base;
    if (base.ref !== wanted) {
      const advice = `Point it back: gh pr edit ${url} --base ${shellQuote(wanted)}`;
      throw new Escalation('decision', `the pull request is aimed at ${base.ref}, not at ${wanted}`, advice);
    }
    if (state !== 'open') {
      const advice = `The branch is kept, and cplat opens no second one. To go on: gh pr reopen ${url}`;
      throw new Escalation('decision', 'someone closed the pull request without merging it', advice);
    }
  }

  async #afterMerge({ head: { sha } }: Pull, head: Commit, base: string): Promise<Step> {
    const { history, branch, journal } = this.run;
    // A head that is not known here has grown from what cplat pushed.
    const { objects } = branch;
    const tips = (await objects.commit(sha)) ? [sha] : [...history.pr.pushed];
    const merged = [...tips];
    for (const [commit, from] of history.squashed)
      for (const tip of tips) if (await isAncestor(objects.cwd, commit, tip)) merged.push(from);
    const left = await git(branch.objects.cwd, ['rev-list', '--no-merges', head.id, '--not', base, ...merged]);
    if (!left) return behind(() => journal.record({ type: 'pr.merged', commit: sha, own: history.pr.merging === sha }));
    const [remote, name] = [this.connection.remote.featureRemote.name, branch.name].map(shellQuote);
    throw new Escalation(
      'decision',
      `someone merged the pull request at ${shortSha(sha)}, without the later commits of ${branch.name}`,
      `To land those too: git push ${remote} ${name} && gh pr create --fill --head ${name} --base ${shellQuote(history.started.base)}`,
    );
  }

  async #baseStep(head: Commit, base: string, pushed: string | undefined): Promise<Step | undefined> {
    const { command, started, ready } = this.run.history;
    // `build` merges nothing, but still asks whether a session left conflict markers behind.
    const step = await mergeStep(this.run, head, command === 'build' ? (ready?.origin ?? base) : base);
    if (step?.finding.kind !== 'behind') return step;
    // The queue tests it on the newest base. Catching up would only start CI again, on a base that never stands still.
    if (this.#queue.exists && pushed && !this.#queue.hasDropped(pushed)) return undefined;
    return behind(() => {
      if (this.#count('base') < MOST_BASE_MERGES) return step.act?.();
      throw new Escalation(
        'decision',
        `${started.base} moved ${MOST_BASE_MERGES} times before the merge could be made`,
      );
    });
  }

  #recordPush(commit: string): Step {
    return behind(() => this.run.journal.record({ type: 'pr.pushed', commit }));
  }

  async #push(head: Commit, pushed: string | undefined): Promise<void> {
    const { run } = this;
    const { journal, work, branch, history } = run;
    const commit = history.options.squash ? await squash(run, head, await forkOf(run, head), pushed) : head.id;
    journal.show({ unit: 'land', activity: `pushing ${branch.name}` });
    const push = (): Promise<string> => this.connection.remote.push(work.worktree, commit);
    const answer = await this.#write(`push ${head.id}`, push).finally(() => work.forget());
    if (answer === 'pushed') journal.record({ type: 'pr.pushed', commit });
  }

  async #describe(head: Commit): Promise<string> {
    const { history, branch, journal } = this.run;
    const report = await reportOf(history, branch, journal.secrets, journal.dir);
    const closes = closingLine(history, this.connection.pulls.repository.full_name);
    return describeRun(report, history.started.spec.path, head.id, closes);
  }

  async #open(head: Commit, base: string, description: string): Promise<void> {
    const { history, branch } = this.run;
    const title = await this.#title(head, base);
    const body = inTemplate(await templateAt(branch.objects, base), description);
    const pull = await this.#write(`open a pull request for ${head.id}`, () =>
      this.connection.pulls.open({ base: history.started.base, title, body }).catch((error: unknown) => {
        // GitHub's list can be a moment behind.
        if (error instanceof Declined && /already exists/i.test(error.said)) return undefined;
        throw error;
      }),
    );
    if (!pull) return;
    this.#described = description;
    this.#recordPull(pull, false);
  }

  async #title(head: Commit, base: string): Promise<string> {
    const { run } = this;
    this.#recentTitles ??= await patiently(run.signal, () => this.connection.pulls.recentTitles());
    const checked = await wantsConventionalTitles(run.branch.objects, base);
    return run.journal.secrets.redact(await titleOf(run, head, base, this.#recentTitles, checked));
  }

  async #retitle({ number, title: now }: Pull, title: string): Promise<void> {
    const { journal, signal } = this.run;
    if (title !== now) await patiently(signal, () => this.connection.pulls.edit(number, { title }));
    journal.record({ type: 'pr.titled', title });
  }

  #recordPull({ number, html_url: url }: Pull, reused: boolean): void {
    this.run.journal.record({ type: 'pr.opened', number, url, reused });
  }

  /** The body informs people and decides nothing, so a failure here does not stop the run. */
  async #rewriteBody({ number }: Pull, body: string, description: string): Promise<void> {
    const { journal, signal } = this.run;
    this.#described = description;
    await patiently(signal, () => this.connection.pulls.edit(number, { body })).catch((error: unknown) => {
      if (!(error instanceof Escalation)) throw error;
      journal.record({ type: 'pr.stale', why: `${error.message}: ${oneLine(error.detail ?? '')}` });
    });
  }

  /** One try. Undefined after an outage, when only the next look can tell whether it took effect. */
  async #write<T>(what: string, write: () => Promise<T>): Promise<T | undefined> {
    const tries = this.#count(what);
    if (tries >= MOST_TRIES) throw new Escalation('environment', `${MOST_TRIES} tries to ${what} had no effect`);
    const answer = await write().catch((error: unknown) => {
      if (error instanceof Outage && tries + 1 < MOST_TRIES) return undefined;
      throw error;
    });
    // The pause comes before the next look, so that no write acts on an old one.
    if (answer === undefined || tries > 0) await pause(backoffMs(tries), this.run.signal);
    return answer;
  }

  /** How often `what` has come up before, in this call. */
  #count(what: string): number {
    const count = this.#tries.get(what) ?? 0;
    this.#tries.set(what, count + 1);
    return count;
  }
}
