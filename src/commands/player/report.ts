import { shellQuote } from '../../host/text/text.ts';
import { asText } from '../../player/definition/references.ts';
import { expiredOutputs, type Job, manifestOf, type StepResult } from '../../player/job.ts';
import { print, printJson, warn } from '../output.ts';
import type { Options } from './options.ts';

export function table(rows: string[][]): string[] {
  const widths = rows.reduce<number[]>((most, row) => row.map((cell, at) => Math.max(cell.length, most[at] ?? 0)), []);
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

function stepLines(steps: StepResult[]): string[] {
  const verdict = ({ outputHash, exitCode }: StepResult): string =>
    outputHash ? 'ok' : `failed${exitCode ? ` (exit ${exitCode})` : ''}`;
  return table(steps.map((step) => ['', step.id, step.block, verdict(step), `${step.durationMs} ms`]));
}

/** What a command that is suggested needs, to reach the same queue. A server's address may hold a password. */
export function sameQueue({ queue }: Options): string {
  return queue ? ` --queue ${/[@?]/.test(queue) ? '<address>' : shellQuote(queue)}` : '';
}

export function reportJob(job: Job, { json }: Options): void {
  if (json) printJson(manifestOf(job));
  else {
    const outputs = Object.entries(job.outputs).map(
      ([name, value]) => `${name}:${asText(value).includes('\n') ? '\n' : ' '}${asText(value).trimEnd()}`,
    );
    const expired = expiredOutputs(job).map((name) => `${name}: deleted, its retention has passed`);
    print(
      [`${job.pipeline}  job ${job.id}  ${job.status}`, ...stepLines(job.steps), ...outputs, ...expired].join('\n'),
    );
  }
  if (job.error) warn(job.error);
}
