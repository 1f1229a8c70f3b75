import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GateRunner, type Gates, type Target } from '../../gates/runner.ts';
import { writeOrRemove } from '../../host/files/files.ts';
import type { StepResult } from '../../host/process/step.ts';
import type { TestMemory } from './memory.ts';
import type { TestRun } from './runs.ts';

export interface TestOptions {
  /** A failure gets a second try. */
  rerun?: boolean;
  /** The test files that matter. The runner may run the others too. */
  only?: string[];
  timeoutMs?: number;
  /** It has just been run, and a failure then will do for an answer. */
  asBefore?: boolean;
}

/** A project's commands, with what it takes to read and remember their tests. */
export interface TestedGates extends Gates {
  memory: TestMemory;
  /** The `report` setting. */
  report?: string;
}

/** Runs the project's commands on one tree, and names the tests of its test gate and its checks. */
export class TestRunner extends GateRunner {
  constructor(
    override readonly project: TestedGates,
    target: Target,
  ) {
    super(project, target);
  }

  /** Runs the test gate or a check; if `setup` or the build fails first, that is the result. */
  async tests(command: string, options: TestOptions = {}): Promise<TestRun> {
    const { memory, commands } = this.project;
    const { place, tree, offline } = this.target;
    const question = { place, tree, command, only: options.only, rerun: options.rerun ?? false };
    const known = offline
      ? undefined
      : await memory.recall(options.asBefore ? { ...question, place: 'used' } : question);
    if (known) return known;
    const name = command === commands.test ? 'test' : 'check';
    let run = await this.#named(name, command, options, false);
    if (options.rerun && !run.passed && !run.timedOut && run.name === name)
      run = bestOf(run, await this.#named(name, command, options, true));
    if (!offline && run.name === name) await memory.keep(question, run);
    return run;
  }

  /** Does the work while some files have another text. Only ever for a scratch checkout. */
  async withFiles<T>(texts: Map<string, string>, work: () => Promise<T>): Promise<T> {
    const { path: root } = (await this.enter()).worktree;
    const originals = new Map(texts.keys().map((path) => [path, readFileSync(join(root, path))]));
    const put = (contents: Map<string, string | Buffer>): void => {
      for (const [path, content] of contents) {
        writeOrRemove(join(root, path), content);
      }
      this.forgetBuild();
    };
    put(texts);
    return work().finally(() => put(originals));
  }

  protected override step(name: string, command: string, rerun: boolean): Promise<StepResult> {
    return name === 'test' || name === 'check' ? this.tests(command, { rerun }) : super.step(name, command, rerun);
  }

  async #named(name: string, command: string, { only, timeoutMs }: TestOptions, rerun: boolean): Promise<TestRun> {
    const obstacle = await this.build();
    if (obstacle) return { ...obstacle, results: { kind: 'unnamed' } };
    const { worktree } = await this.enter();
    const { prepareTestRun } = await import('../results/index.ts');
    const scratch = join(worktree.gitDir, 'cplat-tests');
    const reading = await prepareTestRun({
      ...{ command, only, checkout: worktree.path, env: { ...process.env, ...worktree.env() } },
      scratch,
      report: name === 'test' ? this.project.report : undefined,
    });
    const step = await this.run(name, command, { rerun, timeoutMs, as: { ...reading, write: [scratch] } });
    // Tests may put anything in their names and messages.
    return { ...step, results: this.project.secrets.redactAll(await reading.read()) };
  }
}

/** A test has failed only if it did so twice. */
function bestOf(first: TestRun, second: TestRun): TestRun {
  if (second.passed || first.results.kind !== 'named' || second.results.kind !== 'named') return second;
  const passed = new Map(
    first.results.tests.filter(({ status }) => status === 'passed').map((test) => [test.id, test]),
  );
  const tests = second.results.tests.map((test) => passed.get(test.id) ?? test);
  return { ...second, results: { ...second.results, tests } };
}
