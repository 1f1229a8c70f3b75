import { EXIT } from '../../host/errors.ts';
import { playDirectly } from '../../player/direct.ts';
import { loadPolicy } from '../../player/policy.ts';
import { findSandbox, type Options, openLedger, prepareJob, stoppably, withJobs } from './options.ts';
import { reportJob } from './report.ts';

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
