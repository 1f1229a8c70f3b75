import { join } from 'node:path';
import type { Transcript } from '../agent/transcript.ts';
import type { GateName } from '../host/config/gate-names.ts';
import { replaceFile } from '../host/files/files.ts';
import type { Worktree } from '../host/git/worktree.ts';
import { describeFailure, runStep, type StepResult } from '../host/process/step.ts';
import type { EventOf } from '../ledger/run-events.ts';
import type { Bench } from '../units/evidence.ts';
import type { CheckoutName, Checkouts, Visit } from './checkouts.ts';
import { runInGateOrder } from './verify.ts';

/** Runs the project's commands on committed trees, and records each result. A recorded pass is not computed again. */
export class Benches {
  /** The session in whose time commands are running, if any. */
  session: { id: string; transcript: Transcript; live(activity: string): void } | undefined;

  constructor(readonly checkouts: Checkouts) {}

  async visit<T>(visit: Visit, work: (bench: Bench) => Promise<T>): Promise<T> {
    const bench = new Sitting(this, visit);
    try {
      return await work(bench);
    } finally {
      await bench.leave();
    }
  }

  /** Makes sure that `setup` has run in the run's worktree since its manifests last changed. */
  async setUpWorktree(visit: Visit): Promise<StepResult | undefined> {
    const bench = new Sitting(this, visit);
    try {
      return await bench.setUpOnly();
    } finally {
      await bench.leave();
    }
  }
}

interface Seat {
  name: CheckoutName;
  worktree: Worktree;
  setupFailure?: StepResult;
}

/** One visit to a tree. No checkout is touched until a command really has to run. */
class Sitting implements Bench {
  readonly #checkouts: Checkouts;
  #seat: Seat | undefined;
  #build: StepResult | undefined;

  constructor(
    readonly benches: Benches,
    readonly visit: Visit,
  ) {
    this.#checkouts = benches.checkouts;
  }

  async gates(names: readonly GateName[], { rerun = false } = {}): Promise<StepResult[]> {
    const { gates } = this.#checkouts.rules;
    const { steps } = await runInGateOrder<string>(
      Object.fromEntries(names.map((name) => [name, gates[name]])),
      (name, command) => this.#step(name, command, rerun && name === 'test'),
    );
    return [...new Set(steps.filter(({ passed }) => !passed))];
  }

  check(command: string): Promise<StepResult> {
    return this.#step('check', command, false);
  }

  async setUpOnly(): Promise<StepResult | undefined> {
    if (!(await this.#checkouts.worktreeNeedsSetup(this.visit.tree))) return undefined;
    return (await this.#sit()).setupFailure;
  }

  async leave(): Promise<void> {
    if (this.#seat) await this.#checkouts.leave(this.#seat.name, this.#seat.worktree, this.visit);
  }

  async #step(name: string, command: string, rerun: boolean): Promise<StepResult> {
    const { journal, rules, excused } = this.#checkouts;
    const { place, tree } = this.visit;
    const places: CheckoutName[] = place === 'here' ? ['work', 'side'] : [place];
    if (places.some((checkout) => journal.history.hasPassed({ checkout, tree, command }))) {
      return { name, command, passed: true, exitCode: 0, timedOut: false, output: '', durationMs: 0 };
    }
    const seat = await this.#sit();
    if (seat.setupFailure) return seat.setupFailure;

    // A recorded pass of the build does not put its output in this checkout.
    if (rules.gates.build !== undefined && (name === 'build' || !this.#checkouts.isBuilt(seat.name, tree))) {
      this.#build ??= await this.#run(seat, 'build', rules.gates.build);
      if (this.#build.passed) this.#checkouts.markBuilt(seat.name, tree);
      if (name === 'build' || (!this.#build.passed && !excused.includes('build'))) return this.#build;
    }
    const first = await this.#run(seat, name, command);
    return first.passed || first.timedOut || !rerun ? first : this.#run(seat, name, command, true);
  }

  async #sit(): Promise<Seat> {
    if (this.#seat) return this.#seat;
    const seat: Seat = await this.#checkouts.enter(this.visit);
    this.#seat = seat;
    const setup = await this.#checkouts.setUp(seat.worktree, this.visit.tree, (command) =>
      this.#announce('setup', command),
    );
    const recorded = setup && this.#record(seat, setup);
    if (recorded?.passed === false) seat.setupFailure = recorded;
    return seat;
  }

  async #run(seat: Seat, name: string, command: string, rerun = false): Promise<StepResult> {
    this.#announce(name, command);
    const { worktree } = seat;
    const result = await runStep(worktree.path, name, command, { ...this.#checkouts.stepOptions, env: worktree.env() });
    return this.#record(seat, result, rerun && result.passed);
  }

  #announce(name: string, command: string): void {
    if (this.#seat?.name === 'work') this.#checkouts.workplace.touched();
    const activity = `${name}: ${command}`;
    if (this.benches.session) this.benches.session.live(activity);
    else this.#checkouts.journal.show({ unit: this.visit.unit, activity });
  }

  #record(seat: Seat, raw: StepResult, flaky = false): StepResult {
    const { journal } = this.#checkouts;
    const { session } = this.benches;
    const { name, command, passed, exitCode, durationMs } = raw;
    const result = { ...raw, output: passed ? '' : journal.secrets.redact(raw.output) };
    const log = passed ? undefined : `gate-${journal.history.gates.length + 1}-${name}.log`;
    if (log) replaceFile(join(journal.dir, log), result.output);
    session?.transcript.add('gate', passed ? `${name}: \`${command}\` passed` : describeFailure(result));
    const { unit, tree } = this.visit;
    const event: EventOf<'gate'> = {
      type: 'gate',
      unit,
      session: session?.id,
      name,
      command,
      tree,
      checkout: seat.name,
      passed,
      exitCode,
      durationMs,
      log,
    };
    journal.record(flaky ? { ...event, flaky } : event);
    return result;
  }
}
