import { EXIT } from '../../host/errors.ts';
import { plural } from '../../host/text/text.ts';
import type { DifferentValue } from '../../player/differences.ts';
import { type Replay, replay } from '../../player/replay.ts';
import { print, printJson, warn } from '../output.ts';
import { findSandbox, type Options, openJobs, openLedger, settingFor, stoppably } from './options.ts';

const SHOWN_BEFORE = 40;
const SHOWN = 160;

/** Of long values, the part where they begin to differ. */
function valueLines({ path, recorded, replayed }: DifferentValue): string[] {
  const [one = '', other = ''] = [recorded, replayed].map((value) => JSON.stringify(value) ?? 'nothing');
  const parting =
    Math.max(one.length, other.length) > SHOWN ? one.split('').findIndex((it, at) => it !== other[at]) : 0;
  const start = Math.max(parting - SHOWN_BEFORE, 0);
  const part = (text: string): string =>
    `${start > 0 ? '…' : ''}${text.slice(start, start + SHOWN)}${text.length > start + SHOWN ? '…' : ''}`;
  return [...(path ? [`  ${path}`] : []), `    recorded  ${part(one)}`, `    replayed  ${part(other)}`];
}

function verdict({ job, status, steps, ran, firstDifference }: Replay): string {
  const fed = steps.filter(({ id, skipped }) => !skipped && !ran.includes(id)).map(({ id }) => id);
  const note = fed.length > 0 ? `\nTaken from the record, since they can reach outside: ${fed.join(', ')}` : '';
  if (!firstDifference)
    return `Job ${job}: ${status === 'same' ? 'the same hashes in' : 'stopped after'} ${plural(steps.length, 'step')}.${note}`;
  const { step, block, hash, values, blockChanged } = firstDifference;
  return [
    `Job ${job}: the first difference is the ${hash} of step ${step} (${block}).`,
    ...values.flatMap(valueLines),
    ...(blockChanged ? [`The files of ${block} have changed since the job was played.`] : []),
  ].join('\n');
}

export async function replayJob(id: string, options: Options): Promise<number> {
  const sandbox = findSandbox(options);
  await using jobs = await openJobs(options);
  const job = await jobs.load(id);
  const { policy, installed } = settingFor(job, options);
  return await stoppably('cancelled', async (stopper, signalled) => {
    const result = await replay(job, installed, { policy, ledger: openLedger(), bwrap: await sandbox() }, stopper);
    if (options.json) printJson(result);
    else print(verdict(result));
    if (result.error) warn(result.error);
    return result.status === 'same' ? EXIT.done : (signalled() ?? EXIT.failed);
  });
}
