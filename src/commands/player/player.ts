import { EXIT, Refusal } from '../../host/errors.ts';
import type { Job } from '../../player/job.ts';
import { loadPolicy } from '../../player/policy.ts';
import { pullJobs } from '../../player/worker.ts';
import { warn } from '../output.ts';
import { findSandbox, type Options, openJobs, openLedger, requireBlocksDir, stoppably } from './options.ts';
import { exitCodeOf, reportJob } from './report.ts';

const WORST_FIRST = [EXIT.refused, EXIT.failed, EXIT.waiting];

export async function player(options: Options & { jobs: string; wait?: boolean }): Promise<number> {
  if (!/^(?:all|[1-9]\d*)$/.test(options.jobs))
    throw new Refusal(`--jobs takes a count from 1, or "all", and not "${options.jobs}".`);
  let left = options.jobs === 'all' ? Infinity : Number(options.jobs);
  const policy = loadPolicy('worker', options.policy);
  const named = options.blocks ?? policy.blocks;
  requireBlocksDir(named);
  const setting = {
    policy,
    ledger: openLedger(),
    blocksDir: named ?? 'blocks',
    bwrap: await findSandbox({})(),
  };

  await using jobs = await openJobs(options);
  return await stoppably('shutdown', async (shutdown, signalled) => {
    const codes: number[] = [];
    let hasPassed = false;
    const onPassed = (job: Job): void => {
      hasPassed = true;
      warn(`Job ${job.id} stays queued, for a player that has what it needs.\n${job.error}`);
    };
    for await (const job of pullJobs({ ...setting, jobs }, { wait: Boolean(options.wait), shutdown, onPassed })) {
      reportJob(job, options);
      if (job.status === 'queued') continue;
      codes.push(exitCodeOf(job));
      if (--left === 0) break;
    }
    if (hasPassed && left > 0) codes.push(EXIT.refused);
    if (codes.length === 0 && !signalled()) warn('No job is queued. To stay until one comes, add --wait.');
    return signalled() ?? WORST_FIRST.find((code) => codes.includes(code)) ?? EXIT.done;
  });
}
