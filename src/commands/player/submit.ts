import { EXIT } from '../../host/errors.ts';
import { manifestOf } from '../../player/job.ts';
import { print, printJson, warn } from '../output.ts';
import { type Options, openLedger, prepareJob, withJobs } from './options.ts';
import { sameQueue } from './report.ts';

export async function submit(file: string, options: Options): Promise<number> {
  const { plan, job } = prepareJob(file, options);
  await withJobs(options, (jobs) => {
    // First, so that it precedes a player's entries, and so that a submit that fails here has queued nothing.
    openLedger().append({ run: job.id, type: 'job.submitted', pipeline: plan.name, sha256: plan.sha256 });
    return jobs.submit(job);
  });
  if (options.json) printJson(manifestOf(job));
  else {
    print(job.id);
    warn(`Queued ${plan.name}. To play it: cplat player${sameQueue(options)}`);
  }
  return EXIT.done;
}
