import { existsSync } from 'node:fs';
import { EXIT } from '../../host/errors.ts';
import { plural } from '../../host/text/text.ts';
import { BlockShelf } from '../../player/blocks/shelf.ts';
import { loadPolicy } from '../../player/policy.ts';
import { type Replay, replay } from '../../player/replay.ts';
import { print, printJson, warn } from '../output.ts';
import { findSandbox, type Options, openLedger, stoppably, withJobs } from './options.ts';

function verdict({ job, status, steps, firstDifference }: Replay): string {
  if (!firstDifference)
    return `Job ${job}: ${status === 'same' ? 'the same hashes in' : 'stopped after'} ${plural(steps.length, 'step')}.`;
  const { step, block, hash, recorded, replayed, blockChanged } = firstDifference;
  return [
    `Job ${job}: the first difference is the ${hash} of step ${step} (${block}).`,
    `  recorded  ${recorded ?? 'none: the step failed'}`,
    `  replayed  ${replayed ?? 'none: the step failed'}`,
    ...(blockChanged ? [`The files of ${block} have changed since the job was played.`] : []),
  ].join('\n');
}

export async function replayJob(id: string, options: Options): Promise<number> {
  const sandbox = findSandbox(options);
  const job = await withJobs(options, (jobs) => jobs.load(id));
  // Someone else may have written to a named queue, so its jobs get no more here than a worker would give them.
  const policy = loadPolicy(options.queue || process.env.CPLAT_QUEUE ? 'worker' : 'operator', options.policy);
  const shelf = new BlockShelf(options.blocks ?? [job.blocksDir].find(existsSync) ?? policy.blocks ?? 'blocks');
  return stoppably('cancelled', async (stopper, signalled) => {
    const result = await replay(job, shelf, { policy, ledger: openLedger(), bwrap: await sandbox() }, stopper);
    if (options.json) printJson(result);
    else print(verdict(result));
    if (result.error) warn(result.error);
    return result.status === 'same' ? EXIT.done : (signalled() ?? EXIT.failed);
  });
}
