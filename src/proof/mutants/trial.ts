import type { Breakage, TestResult } from '../results/index.ts';
import { failsNoMore, idsOf, passedIn, type TestRun, testsOf, wasReached } from '../running/runs.ts';
import type { TestRunner } from '../running/test-runner.ts';
import { languageOf } from '../syntax/languages.ts';
import type { Candidate } from './changed-code.ts';
import { applyMutant } from './find.ts';

/** The tests that a mutant is put to. */
export interface Suite {
  command: string;
  only?: string[];
  /** The whole command on the head, as the gates ran it. */
  usual: TestRun;
}

export type Fate =
  /** `by` is empty where it hung, or the runner names no tests. */
  | { kind: 'killed'; by: TestResult[]; hung?: boolean }
  | { kind: 'survived' }
  /** It did not compile, or it only crashed tests, which says nothing of what they assert. */
  | { kind: 'void' }
  /** The unmutated code does not pass under the same conditions. */
  | { kind: 'no-control' };

const GRACE_MS = 4000;
const COMPILED = /^(go|rust|java|csharp|c|cpp)$/;

function fateOf(control: TestRun, run: TestRun): Fate {
  if (!wasReached(run)) return { kind: 'void' };
  if (run.timedOut) return { kind: 'killed', by: [], hung: true };
  const healthy = idsOf(passedIn(control));
  if (healthy.size === 0) return run.passed ? { kind: 'survived' } : { kind: 'killed', by: [] };
  const failed = testsOf(run).filter(({ id, status }) => status === 'failed' && healthy.has(id));
  const by = failed.filter(({ failure }) => failure !== 'crash');
  if (by.length > 0) return { kind: 'killed', by };
  const broken = (of: TestRun): Breakage[] => (of.results.kind === 'named' ? of.results.broken : []);
  const newlyBroken = broken(run).filter(({ file }) => !broken(control).some((known) => known.file === file));
  // A plain script has no tests to name, and fails as a whole.
  if (newlyBroken.some(({ message }) => /^AssertionError/.test(message))) return { kind: 'killed', by: [] };
  if (failed.length > 0 || newlyBroken.length > 0 || passedIn(run).length < healthy.size) return { kind: 'void' };
  // The command may go on to tests that no runner names.
  return run.passed || !control.passed ? { kind: 'survived' } : { kind: 'killed', by: [] };
}

/** One checkout in which mutants are tried, one after the other. */
export class Lane {
  readonly #controls = new Map<Suite, TestRun>();

  constructor(readonly runner: TestRunner) {}

  /** The suite on unmutated code; undefined if that does not pass here. */
  async control(suite: Suite): Promise<TestRun | undefined> {
    const run = this.#controls.get(suite) ?? (await this.runner.tests(suite.command, { only: suite.only }));
    this.#controls.set(suite, run);
    // A run of some of the tests can miss a coverage threshold, and so exit non-zero with nothing wrong.
    const isSound = run.passed || (passedIn(run).length > 0 && failsNoMore(suite.usual, run));
    // If the hint left out every test, nothing could notice a mutant.
    const isEmpty = suite.only !== undefined && run.results.kind === 'named' && passedIn(run).length === 0;
    return isSound && !isEmpty ? run : undefined;
  }

  async try(mutant: Candidate, suite: Suite): Promise<Fate> {
    const control = await this.control(suite);
    if (!control) return { kind: 'no-control' };
    // The control may have found everything compiled. A mutant never does, and must not be taken to hang for that.
    const compileMs = COMPILED.test(languageOf(mutant.file) ?? '') ? 2 * suite.usual.durationMs : 0;
    const options = { only: suite.only, timeoutMs: GRACE_MS + 3 * control.durationMs + compileMs };
    const files = new Map([[mutant.file, applyMutant(mutant.source, mutant)]]);
    return fateOf(control, await this.runner.withFiles(files, () => this.runner.tests(suite.command, options)));
  }
}
