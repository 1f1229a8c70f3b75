import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { decode } from '../../host/files/files.ts';
import type { HookRequest } from './hooks/hook.ts';
import { BadReport, CUT_OFF, type Report } from './results.ts';
import type { Runner } from './runners.ts';
import { findFiles, type Sources } from './sources.ts';

const MAX_REPORT_MB = 64;

/** Call it before the command runs. What it returns reads the reports that the runner has written since. */
export function watchReports(runner: Runner, request: HookRequest): (sources: Sources) => Promise<Report[]> {
  const written = runner.leaves ? watchCheckout(runner.leaves, request) : () => inRunFolder(runner, request.dir);
  return async (sources) => {
    const reports: Report[] = [];
    for (const path of written()) {
      try {
        reports.push(await runner.read(load(resolve(request.checkout, path)), sources));
      } catch (error) {
        if (!(error instanceof BadReport)) throw error;
        throw new BadReport(`The report ${runner.leaves ? path : `from ${runner.name}`} ${error.message}.`);
      }
    }
    return reports;
  };
}

/** In the order of starting, which decides between tests of the same name. */
function inRunFolder({ name }: Runner, dir: string): string[] {
  return readdirSync(dir)
    .filter((file) => file.startsWith(`${name}.`))
    .map((file) => ({ path: join(dir, file), at: statSync(join(dir, file)).mtimeMs }))
    .sort((a, b) => a.at - b.at)
    .map(({ path }) => path);
}

function watchCheckout(leaves: NonNullable<Runner['leaves']>, { checkout, command }: HookRequest): () => string[] {
  const { glob, project, caches } = leaves;
  if (project && !project.program.test(command) && findFiles(checkout, `{,*/}${project.files}`).length === 0) {
    return () => [];
  }
  const stamp = (file: string): bigint => statSync(resolve(checkout, file), { bigint: true }).ctimeNs;
  if (caches) for (const file of findFiles(checkout, glob)) rmSync(resolve(checkout, file));
  const before = new Map(findFiles(checkout, glob).map((file) => [file, stamp(file)]));
  return () => {
    const fresh = findFiles(checkout, glob).filter((file) => before.get(file) !== stamp(file));
    if (project || fresh.length > 0) return fresh;
    const older = before.size > 0 ? ' The files there are from an earlier run.' : '';
    throw new BadReport(
      `\`${command}\` wrote no report at ${glob}.${older} Have it write one, or correct \`report\` in cplat.yaml.`,
    );
  };
}

function load(path: string): string {
  if (statSync(path).size > MAX_REPORT_MB * 2 ** 20) {
    throw new BadReport(`is over the limit of ${MAX_REPORT_MB} MB. Have the tests print less`);
  }
  const text = decode(readFileSync(path)).replaceAll('\r\n', '\n');
  if (text.trim() === '') throw new BadReport(CUT_OFF);
  return text;
}
