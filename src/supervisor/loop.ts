import { setTimeout as sleep } from 'node:timers/promises';
import { describeLeak, findLeak } from '../host/git/leaks.ts';
import type { Commit } from '../host/git/objects.ts';
import { shortSha } from '../host/text/text.ts';
import type { EventOf } from '../ledger/run-events.ts';
import { judge as judgeUnit } from '../units/rules/judge.ts';
import { writeUnitsFile } from '../units/units-file.ts';
import { recordCheckpoint } from './branch/checkpoint.ts';
import { evidenceFor } from './branch/evidence.ts';
import { requireSigning } from './branch/signing.ts';
import { type Call, type Decision, decide, type Finding, flagsOf } from './decide.ts';
import { doHousekeeping } from './housekeeping.ts';
import type { Landing } from './landing/landing.ts';
import { requireBaseApart } from './landing/unapproved.ts';
import { type Judge, observe, type UnitSituation } from './observe.ts';
import { afterParent } from './queue/after-landing.ts';
import type { Run } from './run.ts';
import { workOnUnit } from './session/session.ts';
import { explainStall } from './session/stall.ts';
import { unitRefusal } from './start/single-unit.ts';
import { describeWait } from './state/endings.ts';
import { unitRows } from './state/unit-rows.ts';

export type Ended = Omit<EventOf<'run.ended'>, 'type'>;

/** Observe, decide, act, record, until the decision is to end. Resuming is the same as starting. */
export class Loop {
  readonly landing: Landing;
  #lastMet: { unit: string; commit: string; finding: Finding } | undefined;
  #leakless: string | undefined;

  constructor(
    readonly run: Run,
    landing: Landing,
    readonly call: Call,
    /** Refuses if no session may start on this machine. */
    readonly requireAgent: () => Promise<unknown>,
  ) {
    this.landing = afterParent(run, landing);
  }

  async drive(): Promise<Ended> {
    const { run } = this;
    for (;;) {
      run.signal.throwIfAborted();
      run.journal.absorbSteering();
      const seen = await observe(run, this.call, this.#judge);
      const decision = decide(seen);
      if (decision.do === 'housekeeping') await doHousekeeping(run, decision.job);
      else if ('open' in seen) {
        run.journal.log.info({ head: seen.head.id, open: seen.open?.unit, do: decision.do }, 'decided');
        const ended = await this.#act(decision, seen);
        if (ended) return ended;
      }
    }
  }

  writeUnits(alive: boolean): void {
    const { history, work } = this.run;
    const state = { command: history.command, spec: history.id, units: unitRows(history, { alive }) };
    writeUnitsFile(work.worktree.gitDir, state);
  }

  /** A hook's `met` on this very commit stands; anything else is worked out afresh. */
  readonly #judge: Judge = async (unit, head, session) => {
    const leak = await this.#leakIn(head);
    if (leak) return leak;
    if (unit === 'land') return this.landing.observe(head);
    if (this.#lastMet?.unit === unit && this.#lastMet.commit === head.id) return this.#lastMet.finding;
    const finding = await judgeUnit(evidenceFor(this.run, head, unit, session), unit);
    this.#lastMet = finding.kind === 'met' ? { unit, commit: head.id, finding } : undefined;
    return finding;
  };

  /** Whatever the unit, no commit that may land or be pushed holds a secret. */
  async #leakIn(head: Commit): Promise<Finding | undefined> {
    const { ready, baseRef, branch, journal } = this.run;
    const clean = this.#leakless ?? ready.commit;
    const known = [ready.commit, baseRef, clean];
    const leak = head.id === clean ? undefined : await findLeak(branch.objects.cwd, journal.secrets, head.id, known);
    if (!leak) this.#leakless = head.id;
    const remedy = `No commit may hold it, so put a placeholder there. If \`git log\` shows that commit, first take it back: git reset --soft`;
    return leak && { kind: 'unmet', why: `${describeLeak(leak)}\n${remedy} ${shortSha(leak.commit)}^` };
  }

  async #act(
    decision: Exclude<Decision, { do: 'housekeeping' }>,
    { head, plan, budget }: UnitSituation,
  ): Promise<Ended | undefined> {
    const { run, landing } = this;
    const { journal, history } = run;
    switch (decision.do) {
      case 'checkpoint':
        await recordCheckpoint(run, decision.unit, decision.verdict, head);
        this.#lastMet = undefined;
        return undefined;
      case 'session':
        await this.requireAgent();
        if (decision.unit === 'land') await landing.prepareSession(head);
        this.writeUnits(true);
        await this.#session({ ...decision, head, plan, budget, judge: this.#judge });
        // A passphrase that has lapsed leaves a session unable to commit, and is no fault of the unit's.
        if (history.blocked || history.sessions.at(-1)?.ended?.commit === head.id)
          await requireSigning(run.work.worktree, run.gates.options);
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

  async #session(assignment: Parameters<typeof workOnUnit>[1]): Promise<void> {
    const { run } = this;
    const base = `refs/heads/${run.history.started.base}`;
    const before = run.work.worktree.sandbox ? undefined : await run.branch.objects.commit(base);
    await workOnUnit(run, assignment);
    if (before) await requireBaseApart(run, before.id);
  }

  /** By the wall clock, a second at a time: a timer would stand still while the lid is closed. */
  async #wait({ unit, until, reason, advice }: Extract<Decision, { do: 'wait' }>): Promise<void> {
    const { journal, history, signal } = this.run;
    const wait = { unit, reason, until: new Date(until).toISOString(), advice };
    journal.record({ type: 'wait', ...wait });
    journal.show({ unit, activity: describeWait(wait) });
    while (Date.now() < until && history.stop === 'no' && !history.skipped.has(unit) && !signal.aborted) {
      await sleep(Math.min(until - Date.now(), 1000), undefined, { signal }).catch(() => {});
      journal.absorbSteering();
    }
  }
}
