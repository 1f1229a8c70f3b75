import { git } from '../../host/git/run.ts';
import type { Subject } from '../subject.ts';
import { runOnBase } from './head-runs.ts';
import { passedIn } from './runs.ts';

const BROKEN = "raise ImportError('cplat broke this file on purpose')\n";

/**
 * Whether the test gate passes with all of the project's Python broken, as it does when an editable install leads
 * every import to another checkout. Other languages find code by its path, and mutants catch the rest.
 */
export async function isGateBlind(
  project: Pick<Subject, 'onTree' | 'gates' | 'base' | 'objects' | 'isTest'>,
): Promise<boolean> {
  const { objects, base, isTest } = project;
  const usual = await runOnBase(project);
  const testFiles = new Set(passedIn(usual).flatMap(({ file }) => (file?.endsWith('.py') ? file : [])));
  if (!usual?.passed || testFiles.size === 0) return false;
  const listing = await git(objects.cwd, ['ls-tree', '-r', '-z', base.tree]);
  const sources = Array.from(listing.matchAll(/100\d+ blob \w+\t([^\0]+\.py)\0/g), ([, path = '']) => path).filter(
    (path) => !isTest(path),
  );
  const modules = new Set(sources.flatMap((path) => path.slice(0, -'.py'.length).split('/')));

  let importsProject = false;
  for (const file of testFiles.values().take(50)) {
    const imports = (await objects.text(base.tree, file))?.match(/^\s*(?:from|import) .*/gm);
    importsProject ||= imports?.some((line) => line.split(/\W+/).some((word) => modules.has(word))) ?? false;
  }
  if (!importsProject) return false;
  const broken = new Map(sources.map((path) => [path, BROKEN]));
  const run = await project.onTree(
    'probe',
    base.tree,
    (runner) => runner.withFiles(broken, () => runner.tests(usual.command)),
    true,
  );
  return run.passed && passedIn(run).length >= passedIn(usual).length;
}
