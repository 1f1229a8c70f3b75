import type { Secrets } from '../../../host/text/secrets.ts';
import { lastChars, oneLine, printable } from '../../../host/text/text.ts';
import type { Check } from './checks.ts';
import type { Gh } from './gh.ts';

const MOST_LOGS = 3;
const LOG_CHARS = 6000;

/** What a session needs to mend the failed checks: the end of each one's log, or else its own report. */
export async function describeFailures(gh: Gh, repository: string, checks: Check[], secrets: Secrets): Promise<string> {
  const failed = checks.filter(({ state }) => state === 'red').slice(0, MOST_LOGS);
  const parts = failed.map(async ({ name, word, url, report, job }) => {
    const log = job === undefined ? undefined : await gh.tail(`repos/${repository}/actions/jobs/${job}/logs`);
    // Redacted before it is cut, since half a secret would no longer be recognised.
    const text = secrets.redact(printable([report, upToLastError(log ?? '')].join('\n'))).trim();
    const heading = `${oneLine(name)}: ${word}${url ? ` (${oneLine(url, 300)})` : ''}`;
    return `${heading}\n${lastChars(text || 'It gave no log.', LOG_CHARS).replace(/^/gm, '> ')}`;
  });
  return (await Promise.all(parts)).join('\n\n');
}

/** An Actions log stamps every line, and goes on after the failure with the job's clean-up. */
function upToLastError(log: string): string {
  const lines = log.split('\n').map((line) => line.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /, ''));
  const last = lines.findLastIndex((line) => line.startsWith('##[error]'));
  return lines.slice(0, last < 0 ? undefined : last + 1).join('\n');
}
