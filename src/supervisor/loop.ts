import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Commit } from '../host/git/objects.ts';
import { git } from '../host/git/run.ts';
import type { EventOf } from '../ledger/run-events.ts';
import type { Plan } from '../units/plan/plan.ts';
import { judge as judgeUnit } from '../units/rules/judge.ts';
import { unitsOf } from '../units/unit.ts';
import { writeUnitsFile } from '../units/units-file.ts';
import { doChore } from './branch/due-commits.ts';
import { undoAmendOfBase } from './branch/rewritten.ts';
import { type Call, type Decision, decide, type Finding, flagsOf, type Situation } from './decide.ts';
import type { Landing } from './landing/landing.ts';
import { budgetFor, currentPlan, evidenceFor, type Run } from './run.ts';
import { runSession } from './session/session.ts';
import { explainStall } from './session/stall.ts';
import { redGatesAt } from './start/preflight.ts';
import { unitRefusal } from './start/single-unit.ts';
import { unitRows } from './state/unit-rows.ts';

export type Ended = Omit<EventOf<'run.ended'>, 'type'>;

type Observation = Situation & { head: Commit; plan: Plan | undefined };

/** Observe, decide, act, record, until the decision is to end. Resuming is the same as starting. */
export class Loop {
  /** The unit that was open at the last look. */
  unit: string | undefined;
  #baseTried: string | undefined;
  #lastMet: { unit: string; commit: string; finding: Finding } | undefined;

  constructor(
    readonly run: Run,
    readonly landing: Landing,
    readonly call: Call,
  ) {}

  async drive(): Promise<Ended> {
    for (;;) {
      this.run.signal.throwIfAborted();
      const observation = await this.#observe();
      const decision = decide(observation);
      this.run.journal.log.info(
        { head: observation.head.id, open: observation.open?.unit, do: decision.do },
        'decided',
      );
      const ended = await this.#act(decision, observation);
      if (ended) return ended;
    }
  }

  writeUnits(alive: boolean): void {
    const { history, workplace } = this.run;
    const state = { command: history.command, spec: history.id, units: unitRows(history, { alive }) };
    writeUnitsFile(workplace.worktree.gitDir, state);
  }

  async #observe(): Promise<Observation> {
    const { run, call } = this;
    const { journal, history, branch } = run;
    journal.absorbSteering();
    await run.workplace.returnToBranch();
    const head = await branch.head();
    if (await undoAmendOfBase(run, head)) return this.#observe();
    await this.#dropLostCheckpoints(head);
    if (history.options.allowRed) await this.#excuseRedBase(head);

    const plan = await currentPlan(run, head);
    const listing = {
      type: 'units',
      units: unitsOf(plan),
      budget: budgetFor(run.config, history.options.budget, plan, run.source),
    } as const;
    if (!isDeepStrictEqual([listing.units, listing.budget], [history.listing?.units, history.listing?.budget]))
      journal.record(listing);
    this.unit = listing.units.find((unit) => !history.checkpoints.has(unit));
    if (await doChore(run, head, plan, this.unit)) return this.#observe();

    const unit = call.unit !== undefined && history.checkpoints.has(call.unit) ? undefined : this.unit;
    const open = unit === undefined ? undefined : { unit, finding: await this.#judge(unit, head) };
    return { history, call, budget: listing.budget, head, plan, open, now: Date.now() };
  }

  async #dropLostCheckpoints(head: Commit): Promise<void> {
    const { history, branch, journal, ready } = this.run;
    if (history.checkpoints.get('land')?.landed) return;
    const log = await branch.log(ready.origin, head);
    for (const { unit, commit, tree } of [...history.checkpoints.values()]) {
      // A merge that takes nothing from the base leaves the tree as it was, and yet changes what would land.
      const changed = tree !== head.tree || (commit !== head.id && history.sessions.at(-1)?.started.unit === 'land');
      const outdated = (unit === 'verification' || unit === 'land') && changed;
      if (log.has(commit) && !outdated) continue;
      const reason = log.has(commit) ? 'the branch has changed since' : 'its commit is no longer on the branch';
      journal.record({ type: 'checkpoint.dropped', unit, commit, reason });
    }
  }

  /** `--allow-red` also covers a gate that turned red on the base after the pre-flight, and was merged in. */
  async #excuseRedBase(head: Commit): Promise<void> {
    const { branch, ready, baseRef, benches, history } = this.run;
    if (history.checkpoints.has('verification')) return;
    const fork = await branch.forkPoint(ready.origin, baseRef, head);
    if (fork === (this.#baseTried ?? ready.origin)) return;
    this.#baseTried = fork;
    const failures = await redGatesAt(this.run, fork, 'verification');
    benches.checkouts.excused = [...ready.excused, ...failures.map(({ name }) => name)];
  }

  /** A hook's `met` on this very commit stands; anything else is worked out afresh. */
  readonly #judge = async (unit: string, head: Commit): Promise<Finding> => {
    if (unit === 'land') return this.landing.observe(head);
    if (this.#lastMet?.unit === unit && this.#lastMet.commit === head.id) return this.#lastMet.finding;
    const finding = await judgeUnit(evidenceFor(this.run, head, unit), unit);
    this.#lastMet = finding.kind === 'met' ? { unit, commit: head.id, finding } : undefined;
    return finding;
  };

  async #act(decision: Decision, { head, plan, budget }: Observation): Promise<Ended | undefined> {
    const { run, landing } = this;
    const { journal, history } = run;
    switch (decision.do) {
      case 'checkpoint':
        await this.#checkpoint(decision, head);
        return undefined;
      case 'session':
        await run.requireAgent();
        if (decision.unit === 'land') await landing.prepareSession(head);
        this.writeUnits(true);
        await runSession(run, { ...decision, head, plan, budget, judge: this.#judge });
        return undefined;
      case 'wait':
        await this.#wait(decision);
        return undefined;
      case 'catch-up':
        await landing.catchUp(head);
        return undefined;
      case 'approve':
        journal.record({
          type: 'approval',
          verdict: 'allow',
          by: '--yes',
          commit: head.id,
          flags: flagsOf(history).map(({ message }) => message),
        });
        return undefined;
      case 'land': {
        journal.show({ unit: 'land', activity: `landing on ${history.started.base}` });
        const attempt = await landing.land(head);
        if (attempt.kind === 'done')
          journal.record({ type: 'checkpoint', unit: 'land', commit: head.id, tree: head.tree, landed: true });
        return attempt.kind === 'obstructed' ? { state: 'waiting', detail: attempt.why } : undefined;
      }
      case 'stall':
        journal.record(await explainStall(run, head, plan, decision.unit, decision.shortfall));
        return { state: 'escalated' };
      case 'escalate': {
        const { unit, cause, reason, detail } = decision;
        journal.record({ type: 'escalated', unit, cause, reason, detail });
        return { state: 'escalated' };
      }
      case 'refuse':
        throw unitRefusal(history, this.call.unit ?? '', decision.unit);
      case 'end':
        return { state: decision.state, detail: decision.detail };
    }
  }

  async #checkpoint({ unit, verdict }: Extract<Decision, { do: 'checkpoint' }>, head: Commit): Promise<void> {
    const { journal, history, branch, ready } = this.run;
    const { skipped, flags, proven, landed } = verdict;
    if (unit === 'red-tests' && (proven || !history.freeze)) {
      await git(branch.objects.cwd, ['update-ref', `refs/cplat/${history.id}/freeze`, head.id]);
      journal.record({ type: 'freeze', commit: head.id, proven: proven ?? [] });
    }
    const derived =
      (ready.derived.includes(unit) && unit !== 'verification' && history.sessionsOf(unit).length === 0) || undefined;
    journal.record({ type: 'checkpoint', unit, commit: head.id, tree: head.tree, skipped, derived, flags, landed });
    this.#lastMet = undefined;
  }

  /** By the wall clock, a second at a time: a timer would stand still while the lid is closed. */
  async #wait({ unit, until, reason }: Extract<Decision, { do: 'wait' }>): Promise<void> {
    const { journal, history, signal } = this.run;
    journal.record({ type: 'wait', unit, reason, until: new Date(until).toISOString() });
    journal.show({ unit, activity: `${reason}: waiting until ${new Date(until).toLocaleString()}` });
    while (Date.now() < until && history.stop === 'no' && !history.skipped.has(unit) && !signal.aborted) {
      await sleep(Math.min(until - Date.now(), 1000), undefined, { signal }).catch(() => {});
      journal.absorbSteering();
    }
  }
}
