import { messageOf } from '../../host/errors.ts';
import { plural, tildePath } from '../../host/text/text.ts';
import { InstalledBlocks } from '../../player/blocks/installed.ts';
import { tryVault } from '../../player/credentials/vault.ts';
import { loadPolicy, type Policy } from '../../player/policy.ts';
import { prepareImages } from '../../player/preflight.ts';
import { programFault } from '../../player/sandbox/program.ts';
import { keyFor } from '../../player/steps/invoker.ts';
import { findSandbox, openJobs, requireBlocksDir } from './options.ts';

interface Check {
  name: string;
  status: 'ok' | 'optional' | 'fail';
  detail: string;
}

async function check(name: string, find: () => string | Promise<string>): Promise<Check> {
  try {
    return { name, status: 'ok', detail: await find() };
  } catch (error) {
    return { name, status: 'fail', detail: messageOf(error) };
  }
}

async function blocksOf({ blocks }: Policy): Promise<string> {
  requireBlocksDir(blocks);
  const own = new InstalledBlocks(blocks ?? 'blocks').list().filter((block) => block.own);
  await prepareImages(
    own.map((block) => block.own?.image),
    'sandbox',
  );
  for (const block of own) {
    const fault = programFault({ block, with: {} });
    if (fault) throw new Error(`${block.name} ${fault}`);
  }
  return ['the built-in ones', ...own.map(({ name }) => name)].join(', ');
}

function modelCheck({ routes }: Policy): Check {
  if (routes.every((route) => route.credential || keyFor(route, new Map())))
    return { name: 'model', status: 'ok', detail: `${plural(routes.length, 'route')}, not called` };
  return {
    name: 'model',
    status: 'optional',
    detail: 'ANTHROPIC_API_KEY is not set. Only a job that asks a model needs it.',
  };
}

/** What `cplat player` needs of this machine. */
export async function examineWorker(): Promise<Check[]> {
  let policy: Policy | undefined;
  const checks = [
    await check('policy', () => {
      policy = loadPolicy('worker');
      return policy.path ? tildePath(policy.path) : 'none, so a job gets its workspace and the default model route';
    }),
    await check('queue', async () => {
      await using jobs = await openJobs({});
      const where = process.env.CPLAT_QUEUE ? 'the one in CPLAT_QUEUE' : 'the embedded one';
      return `${where}, with ${(await jobs.queue.hasWork()) ? 'jobs' : 'no job'} to play`;
    }),
    await check('sandbox', async () => `${await findSandbox({})()} works`),
  ];
  if (!policy) return checks;
  const { vault, grant, routes } = policy;
  const names = [...new Set([...grant.credentials, ...routes.flatMap(({ credential }) => credential ?? [])])];
  return [
    ...checks,
    await check(
      'vault',
      async () => `${tildePath(await tryVault(vault, names))}, ${plural(names.length, 'credential')}`,
    ),
    await check('blocks', () => blocksOf(policy as Policy)),
    modelCheck(policy),
  ];
}
