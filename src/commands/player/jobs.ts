import { EXIT, Refusal } from '../../host/errors.ts';
import { didYouMean } from '../../host/text/suggest.ts';
import { type Job, manifestOf, STATUSES } from '../../player/job.ts';
import { print, printJson, warn } from '../output.ts';
import { type Options, openJobs } from './options.ts';
import { sameQueue, table } from './report.ts';

export async function list(options: Options & { status?: string }): Promise<number> {
  const { status, json } = options;
  if (status && !STATUSES.some((known) => known === status)) {
    throw new Refusal(
      `No job can be "${status}".${didYouMean(status, STATUSES) || ` Use one of ${STATUSES.join(', ')}.`}`,
    );
  }
  await using jobs = await openJobs(options);
  const found: Job[] = [];
  for (const id of await jobs.queue.ids()) {
    const job = await jobs
      .view(id)
      .catch((error) => (error instanceof Refusal ? warn(error.message) : Promise.reject(error)));
    if (job && (!status || job.status === status)) found.push({ ...job, recording: undefined });
  }
  found.sort((a, b) => (a.createdAt < b.createdAt ? 1 : -1));
  if (json) printJson(found.map(manifestOf));
  else if (found.length === 0)
    warn(`No ${status ? `${status} ` : ''}jobs. To add one: cplat pipeline submit <file>${sameQueue(options)}`);
  else print(table(found.map((job) => [job.id, job.pipeline, job.status])).join('\n'));
  return EXIT.done;
}
