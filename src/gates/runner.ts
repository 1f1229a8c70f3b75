import type { GateName } from '../host/config/gate-names.ts';
import type { StepOptions, StepResult } from '../host/process/step.ts';
import type { Secrets } from '../host/text/secrets.ts';
import type { Checkout } from './checkout.ts';
import { type Checkouts, checkoutsFor, type TreeAt } from './checkouts.ts';
import type { Setup } from './setup.ts';
import { runInGateOrder } from './verify.ts';

/** One command, on one tree, in one checkout. */
export interface GateKey {
  checkout: string;
  tree: string;
  command: string;
}

/** Hears of each command, and may remember the passes. */
export interface GateLog {
  /** A command that has passed is not run again. */
  hasPassed?(key: GateKey): boolean;
  started?(name: string, command: string): void;
  /** `flaky`: it passed, but only on a rerun. */
  finished?(key: GateKey, result: StepResult, flaky: boolean): void;
}

/** All that it takes to run a project's commands. */
export interface Gates {
  commands: Partial<Record<GateName, string>>;
  checkouts: Checkouts;
  setup: Setup;
  options: StepOptions;
  secrets: Secrets;
}

export interface Target extends TreeAt {
  log?: GateLog;
  /** A build that fails does not keep the other commands from running. */
  excuseBuild?: boolean;
  /** It is the base, before any session. */
  onBase?: boolean;
  /** The code is broken on purpose, so gates and checks get a network of their own. */
  offline?: boolean;
}

interface RunSettings {
  /** It has just failed. */
  rerun?: boolean;
  timeoutMs?: number;
  /** What to run in its place, with more variables, and the folders that it writes besides the checkout. */
  as?: { command: string; env: Record<string, string>; write: string[] };
}

/** Runs the project's commands on one tree. No checkout is touched until a command really has to run. */
export class GateRunner implements AsyncDisposable {
  #checkout: Checkout | undefined;
  #setupFailure: StepResult | undefined;
  #build: StepResult | undefined;

  constructor(
    readonly project: Gates,
    readonly target: Target,
  ) {}

  /** The gates that failed, of those named. With `rerun`, a failed test gate gets a second try. */
  async gates(names: readonly GateName[], { rerun = false } = {}): Promise<StepResult[]> {
    const { commands } = this.project;
    const { steps } = await runInGateOrder<string>(
      Object.fromEntries(names.map((name) => [name, commands[name]])),
      (name, command) => this.step(name, command, rerun && name === 'test'),
    );
    return [...new Set(steps.filter(({ passed }) => !passed))];
  }

  /** The check's result, named `check`; or that of the setup or build which kept it from running. */
  check(command: string): Promise<StepResult> {
    return this.step('check', command, false);
  }

  /** Runs `setup` in the sessions' worktree if that is due, and resolves to its failure. */
  async setUpWorktree(): Promise<StepResult | undefined> {
    const { checkouts, setup } = this.project;
    const { work } = checkouts;
    if (!work?.owned || !(await setup.isDue(work.worktree, this.target.tree))) return undefined;
    if ((await work.dirtyPaths()).length === 0) await this.enter();
    return this.#setupFailure;
  }

  /** The checkout that holds the tree, once `setup` has run there. */
  async enter(): Promise<Checkout> {
    if (this.#checkout) return this.#checkout;
    const { checkouts, setup } = this.project;
    const checkout = await checkouts.enter(this.target);
    this.#checkout = checkout;
    const result = await setup.run(checkout.worktree, this.target.tree, {
      forSessions: checkout === checkouts.work,
      onStart: (command) => this.#announce(checkout, 'setup', command),
    });
    const recorded = result && this.#record(checkout, result);
    if (recorded?.passed === false) this.#setupFailure = recorded;
    return checkout;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#checkout) await this.project.checkouts.leave(this.#checkout, this.target.onBase ?? false);
  }

  protected async step(name: string, command: string, rerun: boolean): Promise<StepResult> {
    const { place, tree, log } = this.target;
    if (checkoutsFor(place).some((checkout) => log?.hasPassed?.({ checkout, tree, command }))) {
      return { name, command, passed: true, exitCode: 0, timedOut: false, output: '', durationMs: 0 };
    }
    if (name === 'build') {
      (await this.enter()).built = undefined;
      return (await this.build()) ?? this.#build ?? this.run(name, command);
    }
    const obstacle = await this.build();
    if (obstacle) return obstacle;
    const first = await this.run(name, command);
    return first.passed || first.timedOut || !rerun ? first : this.run(name, command, { rerun });
  }

  /** Readies the checkout for a command, and resolves to the failure of `setup` or the build that stands in its way. */
  protected async build(): Promise<StepResult | undefined> {
    const { build } = this.project.commands;
    const { tree, excuseBuild } = this.target;
    const checkout = await this.enter();
    // A remembered pass of the build does not put its output in this checkout.
    if (this.#setupFailure || build === undefined || checkout.built === tree) return this.#setupFailure;
    this.#build ??= await this.run('build', build);
    if (this.#build.passed) checkout.built = tree;
    return this.#build.passed || excuseBuild ? undefined : this.#build;
  }

  /** A file has changed under the build's output. */
  protected forgetBuild(): void {
    this.#build = undefined;
    this.#checkout?.forget();
  }

  protected async run(name: string, command: string, { rerun, timeoutMs, as }: RunSettings = {}): Promise<StepResult> {
    const checkout = await this.enter();
    this.#announce(checkout, name, command);
    const { worktree } = checkout;
    const { options } = this.project;
    const result = await worktree.runStep(name, as?.command ?? command, {
      ...options,
      timeoutMs: timeoutMs ?? options.timeoutMs,
      env: as?.env,
      write: as?.write,
      privateNetwork: this.target.offline,
    });
    return this.#record(checkout, { ...result, command }, rerun && result.passed);
  }

  #announce(checkout: Checkout, name: string, command: string): void {
    checkout.touched();
    this.target.log?.started?.(name, command);
  }

  #record({ name: checkout }: Checkout, raw: StepResult, flaky = false): StepResult {
    const result = { ...raw, output: raw.passed ? '' : this.project.secrets.redact(raw.output) };
    this.target.log?.finished?.({ checkout, tree: this.target.tree, command: raw.command }, result, flaky);
    return result;
  }
}
