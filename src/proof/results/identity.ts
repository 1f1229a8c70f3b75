import { tmpdir } from 'node:os';
import { relative, resolve } from 'node:path';
import type { Breakage, Report, TestResult } from './results.ts';

/** What a test's name may hold that differs from run to run: an address, a UUID, the time. */
const VARYING =
  /\b0x[\da-f]{9,}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b\d{4}-\d\d-\d\d[T _]\d\d:\d\d:\d\d\.\d+Z?|\b[12]\d{12}\b/gi;

/** Gives each test an id that holds from one checkout to another. Tests that share a name are told apart by their order. */
export function identify(reports: Report[], checkout: string): { tests: TestResult[]; broken: Breakage[] } {
  const inside = (file: string | undefined): string | undefined =>
    file ? relative(checkout, resolve(checkout, file)) || undefined : undefined;
  const temporary = new RegExp(`${RegExp.escape(tmpdir())}/[^/\\s]+`, 'g');
  const seen = new Map<string, number>();

  const tests = reports
    .flatMap((report) => report.tests)
    .map(({ scope, status, failure, ...test }): TestResult => {
      const file = inside(test.file);
      const name = test.name.replaceAll(checkout, '.');
      const key = JSON.stringify([scope ?? file ?? '', name.replace(temporary, '*').replace(VARYING, '*')]);
      const count = (seen.get(key) ?? 0) + 1;
      seen.set(key, count);
      const id = count > 1 ? `${key}#${count}` : key;
      return { id, name, file, status, ...(status === 'failed' && { failure: failure ?? 'crash' }) };
    });
  const broken = reports
    .flatMap((report) => report.broken)
    .map(({ file, message }) => ({ file: inside(file), message }));
  return { tests, broken };
}
