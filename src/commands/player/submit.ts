import { EXIT } from '../../host/errors.ts';
import { auditFor } from '../../player/audit.ts';
import { manifestOf } from '../../player/job.ts';
import { imagesOf, prepareImages } from '../../player/preflight.ts';
import { print, printJson, warn } from '../output.ts';
import { type Options, openJobs, openLedger, prepareJob } from './options.ts';
import { sameQueue } from './report.ts';
import { follow } from './show.ts';

export async function submit(file: string, options: Options & { wait?: boolean }): Promise<number> {
  const { plan, job } = prepareJob(file, options);
  await prepareImages(imagesOf(plan.steps), 'check');
  await using jobs = await openJobs(options);
  // First, so that it precedes a player's entries, and so that a submit that fails here has queued nothing.
  const audit = auditFor(job.id, openLedger(), jobs.queue);
  audit('job.submitted', { pipeline: plan.name, sha256: plan.sha256 }, { durable: true });
  await jobs.submit(job);
  if (options.wait) return await follow(job.id, jobs, options);
  if (options.json) printJson(manifestOf(job));
  else {
    print(job.id);
    warn(`Queued ${plan.name}. To play it: cplat player${sameQueue(options)}`);
  }
  return EXIT.done;
}
