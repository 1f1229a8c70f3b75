import { existsSync } from 'node:fs';
import { Refusal } from '../../host/errors.ts';
import { type Interrupted, interruptibly } from '../../host/process/signals.ts';
import { workerSign } from '../../host/process/trust.ts';
import { FlatLedger } from '../../ledger/flat-ledger.ts';
import { ledgerPathIn, stateDirFor } from '../../ledger/location.ts';
import { blocksDirFor, InstalledBlocks } from '../../player/blocks/installed.ts';
import { fileFor } from '../../player/definition/address.ts';
import { checkInputs, readPairs, withFile } from '../../player/definition/inputs.ts';
import { type Plan, planOf } from '../../player/definition/plan.ts';
import { readSource } from '../../player/definition/source.ts';
import { type Job, newJob } from '../../player/job.ts';
import { loadPolicy, type Policy } from '../../player/policy.ts';
import { Jobs } from '../../player/queue/jobs.ts';
import { openQueue } from '../../player/queue/open.ts';
import { probeSandbox } from '../../player/sandbox/bubblewrap.ts';
import { Stopper } from '../../player/stopper.ts';
import { warn } from '../output.ts';

export interface Options {
  input?: string[];
  inputs?: string;
  sha256?: string;
  blocks?: string;
  queue?: string;
  policy?: string;
  sandbox?: boolean;
  json?: boolean;
}

export function readPlan(
  fileOrAddress: string,
  { blocks, sha256 }: Options,
): { plan: Plan; installed: InstalledBlocks } {
  const file = fileFor(fileOrAddress);
  const installed = new InstalledBlocks(blocks ?? blocksDirFor(file));
  const pin = sha256
    ?.trim()
    .toLowerCase()
    .replace(/^sha256:/, '');
  return { plan: planOf(readSource(file), installed, { sha256: pin }), installed };
}

export function prepareJob(file: string, options: Options): { plan: Plan; job: Job } {
  const { plan, installed } = readPlan(file, options);
  const pairs = readPairs(plan, options.input ?? []);
  const inputs = checkInputs(plan, options.inputs ? withFile(plan, options.inputs, pairs) : pairs);
  return { plan, job: newJob(plan, inputs, installed.dir) };
}

/** A typing mistake must not pass for a folder that holds no block. */
export function requireBlocksDir(named: string | undefined): void {
  if (named && !existsSync(named))
    throw new Refusal(`${named}: no such folder of blocks. Create it, or name another with --blocks.`);
}

export function openLedger(): FlatLedger {
  return new FlatLedger(ledgerPathIn(stateDirFor(process.cwd())));
}

/** Every use of a queue begins by deleting what is past its retention. */
export async function openJobs({ queue }: Options): Promise<Jobs> {
  await using opened = new AsyncDisposableStack();
  const jobs = opened.use(new Jobs(await openQueue(stateDirFor(process.cwd()), queue)));
  await jobs.sweep();
  opened.move();
  return jobs;
}

/** The policy and the blocks for playing a stored job by hand. */
export function settingFor(job: Job, options: Options): { policy: Policy; installed: InstalledBlocks } {
  // Someone else may have written to a named queue, so its jobs get no more here than a worker would give them.
  const policy = loadPolicy(options.queue || process.env.CPLAT_QUEUE ? 'worker' : 'operator', options.policy);
  const installed = new InstalledBlocks(
    options.blocks ?? [job.blocksDir].find(existsSync) ?? policy.blocks ?? 'blocks',
  );
  return { policy, installed };
}

/** Starts the probe, which runs while the caller reads its files. The result gives bubblewrap's path, or refuses. */
export function findSandbox({ sandbox }: Options): () => Promise<string | undefined> {
  const probing = sandbox === false ? undefined : probeSandbox();
  return async () => {
    const probe = await probing;
    if (probe && 'fault' in probe) {
      throw new Refusal(
        `There is no sandbox here: ${probe.fault}.\nTo try a definition that you trust without one: cplat pipeline run --no-sandbox <file>`,
      );
    }
    if (probe) return probe.bwrap;
    const sign = workerSign();
    if (sign)
      throw new Refusal(`${sign} is set, and a worker never runs blocks without a sandbox. Leave out --no-sandbox.`);
    warn('No sandbox: blocks can reach all of your files and any host.');
    return undefined;
  };
}

/** Runs `work` with a stopper that every signal to end sets off. `signalled` gives the first one's exit code. */
export function stoppably(
  reason: 'cancelled' | 'shutdown',
  work: (stopper: Stopper, signalled: () => number | undefined) => Promise<number>,
): Promise<number> {
  const stopper = new Stopper();
  return interruptibly(
    (signal) => work(stopper, () => (signal.reason as Interrupted | undefined)?.exitCode),
    () => stopper.stop(reason),
  );
}
