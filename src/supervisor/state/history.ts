import type { EventOf, RunCommand, RunOptions, StampedEvent } from '../../ledger/run-events.ts';
import { sumTokens, type Tokens } from '../../ledger/tokens.ts';
import { kindOf } from '../../units/unit.ts';
import { ENDINGS } from './endings.ts';
import { PullRequestHistory } from './pull-request-history.ts';

export interface Session {
  started: EventOf<'session.started'>;
  startedAt: string;
  /** Undefined while it runs, or after its supervisor was killed. */
  ended: EventOf<'session.ended'> | undefined;
  usd: number;
  durationMs: number;
  /** The last time that its claim to be done was turned down. */
  held?: EventOf<'session.held'>;
  /** Its unit reached a checkpoint with no later session. */
  succeeded?: boolean;
}

/** What a run's ledger entries add up to. Nothing else is remembered, so a restart forgets nothing. */
export class History {
  command: RunCommand;
  options: RunOptions;
  ready: EventOf<'run.ready'> | undefined;
  /** Undefined while a supervisor is at work, or after one was killed. */
  ended: EventOf<'run.ended'> | undefined;
  /** Until its turn in the queue begins. */
  queued: { owner: string } | undefined;
  escalation: EventOf<'escalated'> | undefined;
  listing: EventOf<'units'> | undefined;
  freeze: EventOf<'freeze'> | undefined;
  /** `red-tests` has been complete, and not by being skipped. */
  testsFrozen = false;
  approval: EventOf<'approval'> | undefined;
  /** The last commit that the branch was seen at. */
  lastCommit: string | undefined;
  /** The last commit that was a checkpoint or cplat's own: what follows it is the open unit's work. */
  lastSettled: string | undefined;

  /** The last commit of the base that the gates ran on, and those that `--allow-red` lets stay red. */
  baseTried: string | undefined;
  excused: readonly string[] = [];

  readonly checkpoints = new Map<string, EventOf<'checkpoint'>>();
  readonly sessions: Session[] = [];
  readonly stalls = new Map<string, number>();
  readonly gates: EventOf<'gate'>[] = [];
  readonly saved: EventOf<'saved'>[] = [];
  readonly outside: EventOf<'outside'>[] = [];
  /** Each commit that `--squash` made, with the branch's commit that it stands for. */
  readonly squashed = new Map<string, string>();
  /** The last pass through the pre-commit hook. */
  hook: EventOf<'hook'> | undefined;
  readonly pr = new PullRequestHistory();
  readonly notes: string[] = [];
  readonly skipped = new Set<string>();
  /** Skipped tasks whose tests have been taken out, and cannot have come back through `red-tests` or a reset. */
  readonly testsDropped = new Set<string>();
  /** `<purpose> <commit>` of cplat's own commits that a hook undid, and that would otherwise come round for ever. */
  readonly undoneCommits = new Set<string>();
  /** The reasons given with `deny --reason`, in order. */
  readonly reworks: string[] = [];
  /** The commit that was last sent back. */
  sentBack: string | undefined;
  /** Tasks whose check has been seen to fail, at this freeze or an earlier one. */
  readonly everProven = new Set<string>();
  readonly seenTrees = new Set<string>();
  /** Units that escalated and have had no session since: the operator has seen why, and asked for another try. */
  readonly retried = new Set<string>();

  /** Sessions in a row that the service turned away, in this call. */
  setbacks: EventOf<'session.ended'>[] = [];
  /** Whether the last of them has been waited out. */
  waited = false;
  /** A session has given up, and the operator has not answered yet. */
  blocked: EventOf<'blocked'> | undefined;
  lastBlocked: EventOf<'blocked'> | undefined;
  deadEnd: EventOf<'session.ended'> | undefined;
  stop: 'no' | 'asked' | 'due' = 'no';
  /** A review session has begun since the last task was worked on. */
  reviewBegun = false;
  sessionsThisCall = 0;

  readonly #passes = new Set<string>();
  readonly #everCheckpointed = new Set<string>();
  #gateMs = 0;

  constructor(
    readonly id: string,
    readonly started: EventOf<'run.started'>,
    readonly startedAt: string,
  ) {
    this.command = started.command;
    this.options = started.options;
  }

  get spent(): { usd: number; minutes: number; sessions: number } {
    const sum = (amount: (session: Session) => number): number =>
      this.sessions.reduce((total, s) => total + amount(s), 0);
    return {
      usd: sum(({ usd }) => usd),
      minutes: (this.#gateMs + sum((session) => (counts(session) ? session.durationMs : 0))) / 60_000,
      sessions: sum((session) => Number(counts(session))),
    };
  }

  get tokens(): Tokens {
    return sumTokens(this.sessions.map(({ ended }) => ended?.tokens));
  }

  /** A 5.5 run had got past its review, and no task has been added or worked on since. */
  get reviewInherited(): boolean {
    const worked = this.reworks.length > 0 || this.sessions.some(({ started }) => kindOf(started.unit) === 'task');
    return !worked && (this.ready?.derived.includes('verification') ?? false);
  }

  /** The first unit without a checkpoint. */
  get openUnit(): string | undefined {
    return this.listing?.units.find((unit) => !this.checkpoints.has(unit));
  }

  sessionsOf(unit: string): Session[] {
    return this.sessions.filter(({ started }) => started.unit === unit);
  }

  hasPassed(gate: Pick<EventOf<'gate'>, 'checkout' | 'tree' | 'command'>): boolean {
    return this.#passes.has(passKey(gate));
  }

  apply(event: StampedEvent): void {
    switch (event.type) {
      case 'run.ready':
        this.ready = event;
        this.#settle(event.commit);
        [this.baseTried, this.excused] = [event.origin, event.excused];
        break;
      case 'base.tried':
        [this.baseTried, this.excused] = [event.commit, [...(this.ready?.excused ?? []), ...event.red]];
        break;
      case 'run.resumed':
        this.#resume(event);
        break;
      case 'run.ended':
        this.ended = event;
        this.queued = undefined;
        break;
      case 'run.queued':
        this.queued = event;
        break;
      case 'run.taken':
        this.queued &&= event;
        break;
      case 'run.dequeued':
        this.queued = undefined;
        break;
      case 'units':
        this.listing = event;
        break;
      case 'session.started':
        this.#startSession(event, event.at);
        break;
      case 'session.spend':
      case 'session.ended':
        this.#updateSession(event);
        break;
      case 'gate':
        this.gates.push(event);
        if (event.passed) this.#passes.add(passKey(event));
        if (!event.session) this.#gateMs += event.durationMs;
        break;
      case 'checkpoint':
        this.#checkpoint(event);
        break;
      case 'checkpoint.dropped':
        this.checkpoints.delete(event.unit);
        this.testsDropped.delete(event.unit);
        break;
      case 'freeze':
        this.freeze = event;
        this.testsFrozen ||= event.proven.length > 0;
        this.testsDropped.clear();
        for (const task of event.proven) this.everProven.add(task);
        break;
      case 'commit':
        this.#ownCommit(event);
        break;
      case 'outside':
        this.outside.push(event);
        break;
      case 'hook':
        this.hook = event;
        break;
      case 'squashed':
        this.squashed.set(event.commit, event.head);
        break;
      case 'saved':
        this.saved.push(event);
        break;
      case 'approval':
        this.#answer(event);
        break;
      case 'wait':
        this.waited = true;
        break;
      case 'escalated':
        this.escalation = event;
        break;
      case 'note':
        this.notes.push(event.text);
        break;
      case 'skip':
        this.skipped.add(event.unit);
        break;
      case 'stop':
        if (this.stop === 'no') this.stop = 'asked';
        break;
      case 'pr.pulled':
        // `--yes` answers for the run's own work, not for whatever others add to it.
        this.options = { ...this.options, yes: false };
        this.pr.apply(event);
        break;
      case 'pr.pushed':
      case 'pr.opened':
      case 'pr.titled':
      case 'pr.stale':
      case 'pr.waiting':
      case 'pr.red':
      case 'pr.merging':
      case 'pr.merged':
        this.pr.apply(event);
        break;
      case 'session.held':
        Object.assign(this.sessions.at(-1) ?? {}, { held: event });
        break;
      case 'blocked':
        this.blocked = this.lastBlocked = event;
        break;
      case 'run.started':
        break;
      default:
        event satisfies never;
    }
  }

  #settle(commit: string): void {
    this.lastCommit = commit;
    this.lastSettled = commit;
  }

  #resume({ command, options }: EventOf<'run.resumed'>): void {
    const stalled = this.escalation?.unit;
    if (stalled) {
      this.blocked = undefined;
      this.stalls.delete(stalled);
      this.retried.add(stalled);
      // Red CI, like any stalled unit, gets two fresh attempts.
      if (stalled === 'land' && this.escalation?.cause === 'code') this.pr.fixes = Math.min(this.pr.fixes, 1);
    }
    if (!this.checkpoints.get('land')?.landed) this.checkpoints.delete('land');
    // A denial or a skip answers one call. One whose call was killed before it took effect still stands.
    if (this.ended && this.approval?.verdict !== 'allow') this.approval = undefined;
    this.command = command;
    this.options = options;
    this.queued = this.ended = this.escalation = this.deadEnd = undefined;
    // The operator may have mended the hook.
    if (this.hook?.refusal !== undefined) this.hook = undefined;
    this.setbacks = [];
    this.stop = 'no';
    this.sessionsThisCall = 0;
  }

  #startSession(started: EventOf<'session.started'>, startedAt: string): void {
    this.sessions.push({ started, startedAt, ended: undefined, usd: 0, durationMs: 0 });
    this.seenTrees.add(started.tree);
    this.lastCommit = started.commit;
    if (started.unit === 'verification') this.reviewBegun = true;
    if (kindOf(started.unit) === 'task') this.reviewBegun = false;
  }

  #updateSession(event: EventOf<'session.spend' | 'session.ended'>): void {
    const session = this.sessions.findLast(({ started }) => started.session === event.session);
    if (!session) return;
    session.usd = event.usd;
    session.durationMs = event.durationMs;
    if (event.type === 'session.spend') return;

    const { unit, ending, progress } = event;
    const { kind } = ENDINGS[ending];
    session.ended = event;
    this.seenTrees.add(event.tree);
    this.lastCommit = event.commit;
    if (progress) this.stalls.delete(unit);
    else if (kind === 'attempt') this.stalls.set(unit, (this.stalls.get(unit) ?? 0) + 1);
    if (progress || kind === 'attempt') this.retried.delete(unit);
    if (counts(session) && ending !== 'killed') this.sessionsThisCall++;
    if (counts(session) && unit === 'land' && session.started.commit === this.pr.redAt) this.pr.fixes++;
    this.setbacks = kind === 'setback' ? [...(progress ? [] : this.setbacks), event] : [];
    this.waited = false;
    this.deadEnd = kind === 'dead-end' ? event : undefined;
  }

  #checkpoint(event: EventOf<'checkpoint'>): void {
    const { unit } = event;
    this.checkpoints.set(unit, event);
    if (unit === 'red-tests' && !event.skipped) this.testsFrozen = true;
    const session = this.sessions.findLast(({ started }) => started.unit === unit);
    if (session) session.succeeded = true;
    this.stalls.delete(unit);
    this.retried.delete(unit);
    this.seenTrees.add(event.tree);
    this.#settle(event.commit);
    if (kindOf(unit) === 'task' && !this.#everCheckpointed.has(unit)) this.reviewBegun = false;
    this.#everCheckpointed.add(unit);
    if (this.stop === 'asked') this.stop = 'due';
  }

  #ownCommit(event: EventOf<'commit'>): void {
    if (event.purpose === 'skip' && event.unit) this.testsDropped.add(event.unit);
    else if (event.commit === event.parent) return void this.undoneCommits.add(`${event.purpose} ${event.commit}`);
    this.#settle(event.commit);
    if (event.purpose === 'merge' && this.approval?.commit === event.parent) {
      this.approval = { ...this.approval, commit: event.commit };
    }
  }

  #answer(event: EventOf<'approval'>): void {
    this.approval = event.reason === undefined ? event : undefined;
    if (event.reason !== undefined) {
      this.reworks.push(event.reason);
      this.sentBack = event.commit;
    }
    // Someone who has sent work back wants to see what comes of it.
    if (event.verdict === 'deny') this.options = { ...this.options, yes: false };
  }
}

/** A session that the service turned away before it made progress uses up neither minutes nor sessions. */
function counts({ ended }: Session): boolean {
  return !ended || ended.progress || !['setback', 'dead-end'].includes(ENDINGS[ended.ending].kind);
}

function passKey({ checkout, tree, command }: Pick<EventOf<'gate'>, 'checkout' | 'tree' | 'command'>): string {
  return `${checkout} ${tree} ${command}`;
}
