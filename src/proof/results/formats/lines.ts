import { z } from 'zod';
import { parseJson } from '../../../host/files/files.ts';
import { BadReport, CUT_OFF, type Report } from '../results.ts';
import { failureOf } from './failure.ts';

const file = z.string().nullish();
const lineSchema = z.union([
  z.object({ name: z.string(), file, status: z.enum(['passed', 'failed', 'skipped']), error: z.string().nullish() }),
  z.object({ broken: z.string(), file }),
]);

/** What cplat's own reporters write: a line of JSON for each test or breakage, and then `"end"`. */
export function readLines(text: string): Report {
  const lines = text.trimEnd().split('\n');
  if (lines.pop() !== '"end"') throw new BadReport(CUT_OFF);
  const report: Report = { tests: [], broken: [] };
  for (const line of lines) {
    const { data } = lineSchema.safeParse(parseJson(line));
    if (!data) throw new BadReport('has a line that is not a result');
    const file = data.file ?? undefined;
    if ('broken' in data) report.broken.push({ file, message: data.broken });
    else report.tests.push({ name: data.name, file, status: data.status, failure: failureOf(data.error ?? '') });
  }
  return report;
}
