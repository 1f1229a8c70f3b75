import { posix } from 'node:path';
import picomatch from 'picomatch';

import type { GateName } from '../../gate-names.ts';
import type { PackageJson } from '../../package-json.ts';
import { type Folder, inFolder, inTurn, REWRITES } from '../folder.ts';

export type Manager = 'pnpm' | 'yarn' | 'bun' | 'npm';

export interface Package extends PackageJson {
  dir: string;
}

interface Workspace {
  manager: Manager;
  members: Package[];
  folder: Folder;
}

/** The scripts that can serve as each gate, best first. */
const SCRIPTS: Record<GateName, string[]> = {
  build: ['build', 'typecheck'],
  lint: ['lint', 'lint:check', 'lint:ci'],
  test: ['test', 'test:ci', 'test:run', 'test:once', 'test:unit'],
};

const PLACEHOLDER = /^\s*$|^echo\b[^&|;]*((&&|;)\s*exit \d)?\s*$/;
const WATCH_FLAG = /\s--watch(All)?(=true)?(?![\w=-]| false)/g;
const WATCHES = /\b(nodemon|vitest (watch|dev))\b|\b(tsc|mocha|ava|vitest|rollup|webpack)\b[^&|;]* -w\b/;
const WATCHES_OUTSIDE_CI = /\bvitest(?![\w.-])(?![^&|;]*\brun\b)|\b(react-scripts|craco) test\b/;
const NEEDS_A_BROWSER = /^(\w+x )?(playwright test|cypress run)\b[^&|;]*$/;
const RUNS_SCRIPTS = /\b(?:npm|pnpm|yarn|bun|turbo|nx|lerna|run-[sp]|npm-run-all2?|concurrently) [^&|;]*/g;
const IN_MEMBERS = /\b(turbo|nx|lerna|workspaces?|recursive)\b| (-[rwFC]|-ws|--(filter|prefix|cwd|dir))\b/;
const CHECK = /(^|:)(type-?check|check[-:]types?|types|tsc|lint|format|prettier|check)\b/;
const ONLY_READS =
  /\b(tsc|tsgo|vue-tsc|svelte-check|eslint|oxlint|biome (check|ci|lint))\b| --(check|list-different)\b/;

/** The scripts that one runs, itself first: by name or pattern, in its own package or in the workspace's. */
function reachedFrom(pkg: Package, name: string, members: Package[]): string[] {
  const reached = new Map([[`${pkg.dir} ${name}`, { pkg, text: pkg.scripts[name] ?? '' }]]);
  for (const { pkg, text } of reached.values()) {
    for (const [call] of text.matchAll(RUNS_SCRIPTS)) {
      const words = call.replace(/["']|\b(npm|pnpm|yarn):|--targets?=/g, ' ').split(/[\s,]+/);
      const isCalled = picomatch(words.slice(1).filter((word) => /^\w/.test(word)));
      for (const target of IN_MEMBERS.test(call) ? members : [pkg]) {
        for (const [script, text] of Object.entries(target.scripts)) {
          if (isCalled(script) && !PLACEHOLDER.test(text))
            reached.set(`${target.dir} ${script}`, { pkg: target, text });
        }
      }
    }
  }
  return [...reached.values()].map(({ text }) => text);
}

/** The scripts of the root that CI runs. */
function runByCi({ dir, scripts }: Package, { ci }: Folder): string[] {
  const names =
    dir === '.' ? ci?.map((line) => /^(?:npm|pnpm|yarn|bun) (?:run )?([\w:.-]+)$/.exec(line)?.[1] ?? '') : [];
  return [...new Set(names)].filter((name) => Object.hasOwn(scripts, name));
}

function isUsable(script: string): boolean {
  return script.search(WATCH_FLAG) < 0 && ![PLACEHOLDER, WATCHES, REWRITES].some((pattern) => pattern.test(script));
}

function runScript(manager: Manager, name: string): string {
  // `bun test` is bun's own runner, not the script.
  return name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`;
}

export function commandIn(pkg: Package, gate: GateName, { manager, members, folder }: Workspace): string | undefined {
  const expanded = (name: string): string => reachedFrom(pkg, name, members).join('; ');
  const fromCi =
    gate === 'test' ? runByCi(pkg, folder).filter((name) => /test|spec/.test(name) && !CHECK.test(name)) : [];
  // Below the root, such tests drive the whole system, which nothing here has started.
  const drivesOthers = (name: string): boolean => {
    const [own = '', ...called] = reachedFrom(pkg, name, members);
    const isBelow = posix.join(folder.dir, pkg.dir) !== '.';
    return (
      (isBelow && NEEDS_A_BROWSER.test(own)) ||
      (IN_MEMBERS.test(own) && called.some((text) => NEEDS_A_BROWSER.test(text)))
    );
  };
  const name = [...SCRIPTS[gate], ...fromCi].find(
    (candidate) => isUsable(expanded(candidate)) && !drivesOthers(candidate),
  );
  if (name) {
    const script = expanded(name);
    const once = /^ng test(?!.*watch)/.test(script) ? `${manager === 'npm' ? ' --' : ''} --watch=false` : '';
    return `${WATCHES_OUTSIDE_CI.test(script) ? 'CI=true ' : ''}${runScript(manager, name)}${once}`;
  }
  const once = (pkg.scripts[gate] ?? '').replace(WATCH_FLAG, '').replace(/^vitest( watch| dev)?(?! run)/, 'vitest run');
  if (
    gate !== 'test' ||
    once === pkg.scripts[gate] ||
    !isUsable(once) ||
    !/^(node|bun|jest|mocha|ava|vitest)\b[^&|;]*$/.test(once)
  )
    return undefined;
  return /^(node|bun) /.test(once) ? once : `${manager === 'npm' ? 'npx --no-install' : manager} ${once}`;
}

export function commandAcross(gate: GateName, workspace: Workspace): string | undefined {
  const { manager, members } = workspace;
  const runs = members.map((member) => ({ member, command: commandIn(member, gate, workspace) }));
  if (!runs.some(({ command }) => command)) return undefined;
  const uniform = runs.every(({ member, command }) =>
    command ? command.endsWith(runScript(manager, gate)) : !(gate in member.scripts),
  );
  // One command for all also covers a package that is added later. npm's does not build in dependency order.
  const forAll = {
    pnpm: `pnpm -r run ${gate}`,
    bun: `bun run --filter '*' ${gate}`,
    npm: gate === 'build' ? undefined : `npm run ${gate} --workspaces --if-present`,
    yarn: undefined,
  }[manager];
  if (uniform && forAll) return `${runs.some(({ command }) => command?.startsWith('CI=')) ? 'CI=true ' : ''}${forAll}`;
  return inTurn(...runs.map(({ member, command }) => inFolder(member.dir, command)));
}

/** Type checks and the like that CI runs, and `gates` do not reach. */
export function furtherChecks(
  root: Package,
  gates: (string | undefined)[],
  { manager, members, folder }: Workspace,
): string[] {
  const reach = (name: string): string[] => reachedFrom(root, name, members);
  const reached = new Set(gates.flatMap((gate) => reach(gate?.split(' ').at(-1) ?? '')));
  return runByCi(root, folder).flatMap((name) => {
    const texts = reach(name);
    const script = texts.join('; ');
    if (!CHECK.test(name) || reached.has(texts[0] ?? '') || !isUsable(script) || !ONLY_READS.test(script)) return [];
    for (const text of texts) reached.add(text);
    return runScript(manager, name);
  });
}
