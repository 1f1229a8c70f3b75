import { posix } from 'node:path';
import picomatch from 'picomatch';
import { isWithin } from '../../files/paths.ts';
import { type Folder, inCi, isSample, type Toolchain } from './folder.ts';
import { itemsOf } from './languages.ts';
import { STACKS, type Stack } from './stacks.ts';

/** One stack in one folder. */
export interface App {
  stack: Stack;
  dir: string;
  /** The file that shows it, from the repository's root. */
  mark: string;
  /** Undefined where cplat has no commands for the stack. */
  toolchain: Toolchain | undefined;
}

/** Folders whose manifests serve the project, and are no part of it. */
const ASIDE =
  /(^|\/)([._][^/]*|docs?|tests?|spec|e2e|bench\w*|fuzz\w*|playgrounds?|scripts?|contrib|gemfiles|buildSrc)\//i;
const DEEPEST = 4;

export function isAside(dir: string): boolean {
  return dir !== '.' && (ASIDE.test(`${dir}/`) || isSample(`${dir}/`));
}

export function isTested({ toolchain }: App): boolean {
  return toolchain?.gates.test !== undefined;
}

function appsOf(stack: Stack, paths: string[], open: (dir: string) => Folder): App[] {
  const isMark = picomatch(itemsOf(stack.marks), { dot: true });
  const marks = Map.groupBy(
    paths.filter((path) => isMark(posix.basename(path))),
    posix.dirname,
  );
  const apps: App[] = [];
  for (const [dir, [mark = '']] of marks) {
    const covers = (outer: App): boolean =>
      isWithin(dir, outer.dir) && (!stack.read || !!outer.toolchain?.covers?.(posix.relative(outer.dir, dir)));
    if (!apps.some(covers)) apps.push({ stack, dir, mark, toolchain: stack.read?.(open(dir)) });
  }
  const loose = stack.unmarked && !marks.has('.') && !apps.some(isTested) ? stack.read?.(open('.')) : undefined;
  return loose?.gates.test ? [{ stack, dir: '.', mark: '.', toolchain: loose }] : apps;
}

/** Every app among these files, outer ones first, without those that an outer one builds. */
export function findApps(files: string[], open: (dir: string) => Folder): App[] {
  const depth = (path: string): number => path.split('/').length;
  const paths = files
    .filter((path) => depth(path) <= DEEPEST && !isAside(posix.dirname(path)))
    .sort((a, b) => depth(a) - depth(b));
  const apps = STACKS.flatMap((stack) => appsOf(stack, paths, open));
  const rank = (app: App): number => {
    const shown = [app.stack.runsTests, app.stack.programs].findIndex((run) => run && inCi(open(app.dir), run));
    return isTested(app) ? (shown < 0 ? 2 : shown) : app.toolchain ? 3 : 4;
  };
  const rivals = Map.groupBy(apps, ({ dir, stack }) => `${stack.language} ${dir}`);
  return [...rivals.values()]
    .flatMap((group) => group.sort((a, b) => rank(a) - rank(b)).slice(0, 1))
    .sort((a, b) => depth(a.mark) - depth(b.mark));
}
