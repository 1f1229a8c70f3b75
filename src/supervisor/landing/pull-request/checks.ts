import * as z from 'zod';
import type { Secrets } from '../../../host/text/secrets.ts';
import { lastChars, oneLine, printable } from '../../../host/text/text.ts';
import type { Gh } from './gh.ts';

/** `halted`: it ended with no verdict on the code, so a session has nothing to mend. */
type CheckState = 'green' | 'pending' | 'red' | 'halted';
type CiState = CheckState | 'silent';

export interface Check {
  name: string;
  state: CheckState;
  /** GitHub's own word for the state. */
  word: string;
  url: string | undefined;
  /** What the check says of itself. */
  report: string;
  /** Its job in GitHub Actions. */
  job?: number;
}

const optionalText = z.string().nullish();

const checkRunsSchema = z.object({
  total_count: z.number().optional(),
  check_runs: z.array(
    z.object({
      id: z.number().optional(),
      name: z.string(),
      status: z.string(),
      conclusion: optionalText,
      html_url: optionalText,
      app: z.object({ slug: optionalText }).nullish(),
      output: z.object({ title: optionalText, summary: optionalText, text: optionalText }).nullish(),
    }),
  ),
});

const statusesSchema = z.object({
  total_count: z.number().optional(),
  statuses: z.array(
    z.object({ context: z.string(), state: z.string(), description: optionalText, target_url: optionalText }),
  ),
});

/** Any other word, such as `cancelled`, `stale` or `action_required`, is `halted`. */
const STATES: Partial<Record<string, CheckState>> = {
  success: 'green',
  neutral: 'green',
  skipped: 'green',
  pending: 'pending',
  failure: 'red',
  error: 'red',
  timed_out: 'red',
  startup_failure: 'red',
};

const MOST_LOGS = 3;
const LOG_CHARS = 6000;

/** The check runs and the commit statuses of one commit. */
export async function checksOf(gh: Gh, repository: string, commit: string): Promise<Check[]> {
  const path = `repos/${repository}/commits/${commit}`;
  const [runPages, statusPages] = await Promise.all([
    gh.pages(`${path}/check-runs`, checkRunsSchema),
    gh.pages(`${path}/status`, statusesSchema),
  ]);
  const runs = runPages
    .flatMap((page) => page.check_runs)
    .map(({ id, name, status, conclusion, html_url, app, output }): Check => {
      const word = (status === 'completed' && conclusion) || 'pending';
      const report = [output?.title, output?.summary, output?.text].filter(Boolean).join('\n');
      const job = (app?.slug ?? 'github-actions') === 'github-actions' ? id : undefined;
      return { name, word, state: STATES[word] ?? 'halted', url: html_url ?? undefined, report, job };
    });
  const statuses = statusPages
    .flatMap((page) => page.statuses)
    .map(({ context, state: word, description, target_url }): Check => {
      const state = STATES[word] ?? 'halted';
      return { name: context, word, state, url: target_url ?? undefined, report: description ?? '' };
    });
  // A check that is added between two pages pushes another out of sight.
  const missed =
    (runPages.at(-1)?.total_count ?? 0) > runs.length || (statusPages.at(-1)?.total_count ?? 0) > statuses.length;
  const unseen: Check = {
    name: 'checks not listed yet',
    word: 'pending',
    state: 'pending',
    url: undefined,
    report: '',
  };
  return [...runs, ...statuses, ...(missed ? [unseen] : [])];
}

export function ciState(checks: Pick<Check, 'state'>[]): CiState {
  const worstFirst = ['red', 'pending', 'halted', 'green'] as const;
  return worstFirst.find((state) => checks.some((check) => check.state === state)) ?? 'silent';
}

export function namesOf(checks: Check[], state: CiState): string {
  const named = checks.filter((check) => check.state === state);
  return oneLine(named.map(({ name, word }) => (state === 'halted' ? `${name} (${word})` : name)).join(', '), 300);
}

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
