import { type Plan, planOf } from '../../player/definition/plan.ts';
import { playDirectly } from '../../player/direct.ts';
import type { Job } from '../../player/job.ts';
import type { Player } from '../../player/play.ts';
import { loadPolicy } from '../../player/policy.ts';
import type { Jobs } from '../../player/queue/jobs.ts';
import { findSandbox, type Options, openJobs, openLedger, prepareJob, settingFor, stoppably } from './options.ts';
import { exitCodeOf, reportJob } from './report.ts';

export function playHere(plan: Plan, job: Job, jobs: Jobs, player: Player, options: Options): Promise<number> {
  return stoppably('cancelled', async (stopper, signalled) => {
    await playDirectly(plan, job, jobs, player, stopper);
    reportJob(job, options, ' --here');
    return (job.status !== 'done' && signalled()) || exitCodeOf(job);
  });
}

/** What it takes to go on with a stored job in this process. */
export async function resumeHere(job: Job, options: Options): Promise<{ plan: Plan; player: Player }> {
  const sandbox = findSandbox(options);
  const { policy, installed } = settingFor(job, options);
  const plan = planOf(job.source, installed, job.pins);
  return { plan, player: { policy, ledger: openLedger(), bwrap: await sandbox() } };
}

export async function run(file: string, options: Options): Promise<number> {
  const sandbox = findSandbox(options);
  const { plan, job } = prepareJob(file, options);
  const player = { policy: loadPolicy('operator', options.policy), ledger: openLedger(), bwrap: await sandbox() };
  await using jobs = await openJobs(options);
  return await playHere(plan, job, jobs, player, options);
}
