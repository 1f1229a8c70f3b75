import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Hook, HookRequest } from './hooks/hook.ts';
import { identify } from './identity.ts';
import { watchReports } from './reports.ts';
import { BadReport, type Report, type TestResults } from './results.ts';
import { RUNNERS, reportAt } from './runners.ts';
import { Sources } from './sources.ts';

export type { Breakage, TestResult, TestResults } from './results.ts';

export interface TestRunRequest {
  /** A shell command, to be run in `checkout`. */
  command: string;
  checkout: string;
  /** A folder outside the checkout that the command may write, under the same path. Runs may share it. */
  scratch: string;
  /** The environment that the command would get anyway. */
  env: Record<string, string | undefined>;
  /** A glob for JUnit XML or TAP that the command writes. With it, the command runs untouched. */
  report?: string;
  /** A hint that only these test files matter. Others may run too. */
  only?: readonly string[];
  /** A hint that the run may end at the first failure. */
  bail?: boolean;
}

export interface PreparedRun {
  command: string;
  /** To lay over the request's environment. */
  env: Record<string, string>;
  /** Call it once, when the command has ended. It clears up the scratch files. */
  read(): Promise<TestResults>;
}

/**
 * Says how to run a command so that its tests are named. Runners are caught as they start, through the environment, so
 * it does not matter how many there are, nor what script, Makefile or workspace tool starts them.
 */
export async function prepareTestRun(request: TestRunRequest): Promise<PreparedRun> {
  const checkout = realpathSync(request.checkout);
  mkdirSync(request.scratch, { recursive: true });
  const dir = realpathSync(mkdtempSync(join(request.scratch, 'tests-')));
  const only = request.only?.length ? request.only.map((file) => resolve(checkout, file)) : undefined;
  const setting: HookRequest = { ...request, checkout, dir, only, bail: request.bail ?? false };
  const runners = request.report ? [reportAt(request.report)] : RUNNERS;

  const hooks = [...new Set(runners.flatMap(({ hook }) => hook ?? []))].map((hook) => hook(setting));
  install(dir, hooks);
  const watches = runners.map((runner) => watchReports(runner, setting));

  return {
    command: hooks.reduce((command, hook) => hook.rewrite?.(command) ?? command, request.command),
    env: Object.assign({}, ...hooks.map(({ env }) => env)),
    async read() {
      try {
        const sources = new Sources(checkout);
        const reports: Report[] = [];
        for (const collect of watches) reports.push(...(await collect(sources)));
        return reports.length > 0 ? { kind: 'named', ...identify(reports, checkout) } : { kind: 'unnamed' };
      } catch (error) {
        if (error instanceof BadReport) return { kind: 'unreadable', message: error.message };
        throw error;
      } finally {
        rmSync(dir, { recursive: true, force: true });
      }
    },
  };
}

function install(dir: string, hooks: Hook[]): void {
  for (const [name, text] of hooks.flatMap(({ files }) => Object.entries(files))) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text, { mode: 0o755 });
  }
}
