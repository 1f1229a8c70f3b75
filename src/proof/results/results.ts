export interface TestResult {
  /** Unique in one run, and the same for the same test in another run or checkout. Compare tests by it. */
  id: string;
  name: string;
  /** Relative to the checkout. Some reports do not tell. */
  file?: string;
  status: 'passed' | 'failed' | 'skipped';
  /** Why a failed test failed. A crash says nothing of the test's assertions. */
  failure?: 'assertion' | 'crash';
}

/** A failure that belongs to no test: a file that did not load, a package that did not compile, a hook that threw. */
export interface Breakage {
  file?: string;
  message: string;
}

export type TestResults =
  | { kind: 'named'; tests: TestResult[]; broken: Breakage[] }
  /** No runner that cplat knows was started, so only the exit code tells. */
  | { kind: 'unnamed' }
  /** There should be a report, and it cannot be trusted. Never a pass, whatever the exit code. */
  | { kind: 'unreadable'; message: string };

/** A test as its runner tells of it. Its `file` may be absolute. */
export interface ReportedTest extends Omit<TestResult, 'id'> {
  /** What the name is unique in, where that is not the file: a Go package, a Java class. */
  scope?: string;
}

export interface Report {
  tests: ReportedTest[];
  broken: Breakage[];
}

/** Thrown by a reader. The message goes on from "The report ...". */
export class BadReport extends Error {}

export const CUT_OFF = 'stops short: the tests were killed, or something exited before they had finished';
