import { EXIT, Refusal } from '../../host/errors.ts';
import { loadPolicy } from '../../player/policy.ts';
import { work } from '../../player/worker.ts';
import { warn } from '../output.ts';
import { findSandbox, type Options, openLedger, requireBlocksDir, stoppably, withJobs } from './options.ts';
import { reportJob } from './report.ts';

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

  return stoppably('shutdown', (shutdown, signalled) =>
    withJobs(options, async (jobs) => {
      let exitCode: number | undefined;
      for await (const job of work({ ...setting, jobs }, { wait: Boolean(options.wait), shutdown })) {
        reportJob(job, options);
        if (job.status === 'queued') continue;
        exitCode = Math.max(
          exitCode ?? EXIT.done,
          job.status === 'done' ? EXIT.done : job.status === 'refused' ? EXIT.refused : EXIT.failed,
        );
        if (--left === 0) break;
      }
      if (exitCode === undefined && !signalled()) warn('No job is waiting. To stay until one comes, add --wait.');
      return signalled() ?? exitCode ?? EXIT.done;
    }),
  );
}
