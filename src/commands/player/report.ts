import { EXIT } from '../../host/errors.ts';
import { duration, indent, shellQuote } from '../../host/text/text.ts';
import { RUN_COMMAND } from '../../player/blocks/catalog.ts';
import { asText, valueAt } from '../../player/definition/references.ts';
import { callsOf, expiredOutputs, type Job, manifestOf, type StepResult } from '../../player/job.ts';
import type { Tokens } from '../../player/model/broker.ts';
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

export const tokensText = ({ input, output }: Tokens): string => `${input} tokens in and ${output} out`;

function verdictOf({ id, block, skipped, outputHash, exitCode }: StepResult, { recording }: Job): string {
  if (skipped) return 'skipped';
  if (!outputHash) return `failed${exitCode && block.includes('@') ? ` (exit ${exitCode})` : ''}`;
  // The step has done its work when it has told how the command ended.
  const commandExit = block.startsWith(`${RUN_COMMAND}@`) && valueAt(recording?.steps[id], ['exitCode']);
  return commandExit ? `exit ${commandExit}` : 'ok';
}

function stepLines(job: Job, inDetail: boolean): string[] {
  const { steps, calls = [], running, approval, status } = job;
  // The calls of an agent that is still running have no step to stand under yet.
  const results = [...new Set([...steps.flatMap((step) => [step, ...callsOf(job, step.id)]), ...calls])];
  const rows = results.map((step) => [
    ...['', step.id, step.block, verdictOf(step, job), step.skipped ? '' : `${step.durationMs} ms`],
    ...(inDetail ? [step.worker ?? '', step.tokens ? tokensText(step.tokens) : ''] : []),
  ]);
  if (running)
    rows.push([
      '',
      running.step,
      running.block,
      'running',
      duration(Date.now() - Date.parse(running.since)),
      running.worker,
    ]);
  if (approval && status === 'waiting') rows.push(['', approval.step, 'approval', 'waiting']);
  return table(rows).flatMap((line, index) => {
    const stderr = inDetail && results[index]?.stderr;
    return stderr ? [line, indent(stderr, 6)] : line;
  });
}

export function exitCodeOf({ status }: Job): number {
  return status === 'done' || status === 'refused' || status === 'waiting' ? EXIT[status] : EXIT.failed;
}

/** What a command that is suggested needs, to reach the same queue. A server's address may hold a password. */
export function sameQueue({ queue }: Options): string {
  return queue ? ` --queue ${/[@?]/.test(queue) ? '<address>' : shellQuote(queue)}` : '';
}

export function jobText(job: Job, { inDetail = false } = {}): string {
  const outputs = Object.entries(job.outputs).map(
    ([name, value]) => `${name}:${asText(value).includes('\n') ? '\n' : ' '}${asText(value).trimEnd()}`,
  );
  const expired = expiredOutputs(job).map((name) => `${name}: deleted, its retention has passed`);
  return [`${job.pipeline}  job ${job.id}  ${job.status}`, ...stepLines(job, inDetail), ...outputs, ...expired].join(
    '\n',
  );
}

/** Why the job has stopped, and what to type. `flags` go with an approval. */
export function warnOf({ id, status, error, approval }: Job, options: Options, flags = ''): void {
  if (error) warn(error);
  if (status !== 'waiting') return;
  const job = `${id}${sameQueue(options)}`;
  warn(`${approval?.question}\nYes: cplat pipeline approve ${job}${flags}\nNo:  cplat pipeline deny ${job}`);
}

export function reportJob(job: Job, options: Options, flags = ''): void {
  if (options.json) printJson(manifestOf(job));
  else print(jobText(job));
  warnOf(job, options, flags);
}
