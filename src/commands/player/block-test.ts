import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { EXIT, Refusal } from '../../host/errors.ts';
import { didYouMean } from '../../host/text/suggest.ts';
import { casesOf, runCase } from '../../player/blocks/corpus.ts';
import { type Block, CORPUS, InstalledBlocks, MANIFEST } from '../../player/blocks/installed.ts';
import { prepareImages } from '../../player/preflight.ts';
import { programFault } from '../../player/sandbox/program.ts';
import { print, printJson } from '../output.ts';
import { findSandbox, type Options, requireBlocksDir } from './options.ts';

/** `wanted` is an id, a name with its version, or the path of a block's folder or manifest. */
function select(wanted: string | undefined, { blocks = 'blocks' }: Options): Block[] {
  const folder = wanted && resolve(basename(wanted) === MANIFEST ? dirname(wanted) : wanted);
  const isPath = folder && existsSync(join(folder, MANIFEST));
  const installed = new InstalledBlocks(isPath ? dirname(folder) : blocks);
  const name = isPath ? basename(folder) : wanted;
  const found = installed.list(name);
  if (found.length > 0) return found;
  throw new Refusal(
    `There is no block "${wanted}", built in or in ${resolve(blocks)}.${didYouMean(name ?? '', installed.ids()) || ' To look elsewhere, add --blocks <folder>.'}`,
  );
}

export async function testBlocks(wanted: string | undefined, options: Options): Promise<number> {
  requireBlocksDir(options.blocks);
  const sandbox = findSandbox(options);
  const suites = select(wanted, options).map((block) => ({ block, cases: casesOf(block) }));
  const bwrap = await sandbox();
  await prepareImages(
    suites.map(({ block }) => block.own?.image),
    bwrap ? 'sandbox' : 'no sandbox',
  );
  const results: { block: string; case: string | null; passed: boolean; faults: string[] }[] = [];
  const record = ({ name: block }: Block, name: string | null, faults: string[]): void => {
    results.push({ block, case: name, passed: faults.length === 0, faults });
    if (!options.json)
      print([`${faults.length === 0 ? 'ok  ' : 'FAIL'}  ${block}  ${name ?? ''}`, ...faults].join('\n      '));
  };
  for (const { block, cases } of suites) {
    const fault = programFault({ block, with: {} });
    if (cases.length === 0) record(block, null, [`it has no cases. Add one to ${join(block.own?.dir ?? '', CORPUS)}.`]);
    else if (fault) record(block, null, [`it ${fault}`]);
    else for (const [name, test] of cases) record(block, name, await runCase(block, test, bwrap));
  }
  const failed = results.filter(({ passed }) => !passed).length;
  if (options.json) printJson({ passed: results.length - failed, failed, cases: results });
  else print(`${results.length - failed} passed, ${failed} failed`);
  return failed > 0 ? EXIT.failed : EXIT.done;
}
