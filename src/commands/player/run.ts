import { EXIT } from '../../host/errors.js';
import { playDirectly } from '../../player/direct.js';
import { loadPolicy } from '../../player/policy.js';
import { findSandbox, type Options, openLedger, prepareJob, stoppably, withJobs } from './options.js';
import { reportJob } from './report.js';

export async function run(file: string, options: Options): Promise<number> {
  const sandbox = findSandbox(options);
  const { plan, job } = prepareJob(file, options);
  const player = { policy: loadPolicy('operator', options.policy), ledger: openLedger(), bwrap: await sandbox() };
  return stoppably('cancelled', async (stopper, signalled) => {
    await withJobs(options, (jobs) => playDirectly(plan, job, jobs, player, stopper));
    reportJob(job, options);
    return job.status === 'done' ? EXIT.done : (signalled() ?? EXIT.failed);
  });
}
