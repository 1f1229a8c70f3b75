import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { parseJson } from '../../../host/files/files.ts';
import { BadReport, CUT_OFF, type Report } from '../results.ts';
import { failureOf } from './failure.ts';

const testSchema = z.object({
  ancestorTitles: z.array(z.string()),
  title: z.string(),
  status: z.string(),
  failureMessages: z.array(z.string()).nullish(),
});
const reportSchema = z.object({
  testResults: z.array(
    z.object({ name: z.string(), status: z.string(), message: z.string(), assertionResults: z.array(testSchema) }),
  ),
});

/** `jest --json`. */
export function readJest(text: string): Report {
  const files = reportSchema.safeParse(parseJson(text)).data?.testResults;
  if (!files) throw new BadReport(CUT_OFF);
  return {
    tests: files.flatMap(({ name: file, assertionResults }) =>
      assertionResults.map(({ ancestorTitles, title, status, failureMessages }) => ({
        name: [...ancestorTitles, title].join(' > '),
        file,
        status: status === 'passed' || status === 'failed' ? status : 'skipped',
        failure: failureOf(stripVTControlCharacters(failureMessages?.[0] ?? '')),
      })),
    ),
    broken: files
      .filter(
        ({ status, assertionResults }) => status === 'failed' && assertionResults.every((t) => t.status !== status),
      )
      .map(({ name, message }) => ({ file: name, message: stripVTControlCharacters(message).trim().slice(0, 500) })),
  };
}
