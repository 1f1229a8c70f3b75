import { posix } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../../host/files/files.ts';
import { BadReport, CUT_OFF, type Report, type ReportedTest } from '../results.ts';
import { closest, type Sources } from '../sources.ts';

export const GO_TEST = /^func ((?:Test|Example|Fuzz)[\p{L}\p{N}_]*)\(/gmu;
const STATUS = new Map<string, ReportedTest['status']>([
  ['pass', 'passed'],
  ['fail', 'failed'],
  ['skip', 'skipped'],
]);

const eventSchema = z.object({
  Action: z.string(),
  Package: z.string().default(''),
  Test: z.string().optional(),
  Output: z.string().default(''),
});

/** `go test -json`, and then `"end"`. */
export function readGo(text: string, sources: Sources): Report {
  const lines = text.trimEnd().split('\n');
  if (lines.pop() !== '"end"') throw new BadReport(CUT_OFF);
  const report: Report = { tests: [], broken: [] };
  const latest = new Map<string, ReportedTest>();

  for (const line of lines) {
    const event = eventSchema.safeParse(parseJson(line)).data;
    // Before Go 1.24, this line is not JSON.
    const unbuilt = /^FAIL\s+(\S+) \[(?:build|setup) failed\]/.exec(event?.Output ?? line);
    if (unbuilt) report.broken.push({ message: `${unbuilt[1]} does not compile` });
    if (!event?.Test) continue;
    const { Action, Package: scope, Test: name, Output } = event;
    const key = `${scope} ${name}`;
    if (Action === 'run') {
      // It stays a crash if the process dies before the test has a result.
      const test: ReportedTest = { name, scope, file: fileOf(scope, name, sources), status: 'failed' };
      latest.set(key, test);
      report.tests.push(test);
    }
    const test = latest.get(key);
    const status = STATUS.get(Action);
    if (test && status) Object.assign(test, { status, failure: test.failure ?? 'assertion' });
    if (/^(?:panic|fatal error): /.test(Output)) {
      // A panic is printed once, under any one of the tests and subtests that it failed.
      const top = name.split('/')[0];
      for (const other of latest.values()) {
        if (other.scope === scope && other.name.split('/')[0] === top) other.failure = 'crash';
      }
    }
  }
  return report;
}

function fileOf(importPath: string, test: string, sources: Sources): string | undefined {
  const files = sources.declaring('**/*_test.go', GO_TEST, test.split('/')[0] ?? '');
  const folders = sources.list('**/go.mod').map((file) => {
    const module = /^module\s+"?([^\s"]+)/m.exec(sources.text(file))?.[1] ?? '';
    return posix.join(posix.dirname(file), posix.relative(`/${module}`, `/${importPath}`));
  });
  return files.find((file) => folders.includes(posix.dirname(file))) ?? closest(files, importPath);
}
