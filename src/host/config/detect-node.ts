import { posix } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import { shellQuote } from '../text/text.ts';
import type { GateName } from './gate-names.ts';
import { dependenciesOf, type PackageJson, packageJsonSchema } from './package-json.ts';
import { leavingNo, type Project, readManifest, type Toolchain } from './project.ts';
import { parseYaml } from './yaml-file.ts';

type Manager = keyof typeof LOCKFILES;

interface Package extends PackageJson {
  dir: string;
}

const LOCKFILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
};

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
const REWRITES = /\s--(fix|write|apply)(?![\w=-])|\bprettier\b[^&|;]* -w\b/;

function readPackage(project: Project, path: string): Package {
  return { ...packageJsonSchema.parse(Object(readManifest(project, path, JSON.parse))), dir: posix.dirname(path) };
}

function managerOf(project: Project, root: Package): Manager {
  const managers = Object.keys(LOCKFILES) as Manager[];
  const locked = managers.filter((manager) => LOCKFILES[manager].some(project.has));
  return (
    managers.find((manager) => root.packageManager.startsWith(`${manager}@`)) ??
    (locked.length > 1 ? locked.find((manager) => LOCKFILES[manager].some(project.tracks)) : locked[0]) ??
    (project.has('pnpm-workspace.yaml') ? 'pnpm' : 'npm')
  );
}

/** The workspace's packages, each after those that it depends on. */
function membersOf(project: Project, root: Package): Package[] {
  const path = 'pnpm-workspace.yaml';
  const { value } = parseYaml(project.read(path), z.object({ packages: z.array(z.string()).nullish() }), { path });
  const globs = value.packages ?? root.workspaces;
  if (globs.length === 0) return [];
  const manifests = (excluded: boolean): string[] =>
    globs
      .filter((glob) => glob.startsWith('!') === excluded)
      .map((glob) => posix.join(glob.replace(/^!/, ''), 'package.json'));
  const isMember = picomatch(manifests(false), { ignore: manifests(true) });
  const paths = project.list('*/package.json').filter((file) => isMember(file));
  const members = paths.map((file) => readPackage(project, file));
  const [seen, ordered] = [new Set<Package>(), [] as Package[]];
  const add = (member: Package): void => {
    if (seen.has(member)) return;
    seen.add(member);
    const needed = dependenciesOf(member);
    members.filter(({ name }) => needed.includes(name)).forEach(add);
    ordered.push(member);
  };
  members.forEach(add);
  return ordered;
}

/** A script's text, followed by that of the scripts it runs. */
function expanded({ scripts }: Package, name: string): string {
  const reached = new Set([name]);
  for (const script of reached) {
    const calls = (scripts[script] ?? '').matchAll(/\b(?:npm|pnpm|yarn|bun) (?:run )?([\w:.-]+)/g);
    for (const [, called = ''] of calls) if (Object.hasOwn(scripts, called)) reached.add(called);
  }
  return [...reached].map((script) => scripts[script] ?? '').join('; ');
}

function isUsable(script: string): boolean {
  return script.search(WATCH_FLAG) < 0 && ![PLACEHOLDER, WATCHES, REWRITES].some((pattern) => pattern.test(script));
}

function runScript(manager: Manager, name: string): string {
  // `bun test` is bun's own runner, not the script.
  return name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`;
}

function commandIn(pkg: Package, gate: GateName, manager: Manager): string | undefined {
  const name = SCRIPTS[gate].find((candidate) => isUsable(expanded(pkg, candidate)));
  if (name) {
    const script = expanded(pkg, name);
    const once = /^ng test(?!.*watch)/.test(script) ? `${manager === 'npm' ? ' --' : ''} --watch=false` : '';
    return `${WATCHES_OUTSIDE_CI.test(script) ? 'CI=true ' : ''}${runScript(manager, name)}${once}`;
  }
  const once = (pkg.scripts[gate] ?? '').replace(WATCH_FLAG, '').replace(/^vitest( watch| dev)?(?! run)/, 'vitest run');
  if (gate !== 'test' || !isUsable(once) || !/^(node|bun|jest|mocha|ava|vitest)\b[^&|;]*$/.test(once)) return undefined;
  return /^(node|bun) /.test(once) ? once : `${manager === 'npm' ? 'npx --no-install' : manager} ${once}`;
}

function commandAcross(members: Package[], gate: GateName, manager: Manager): string | undefined {
  const runs = members.map((member) => ({ member, command: commandIn(member, gate, manager) }));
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
  return runs
    .flatMap(({ member, command }) => (command ? `(cd ${shellQuote(`./${member.dir}`)} && ${command})` : []))
    .join(' && ');
}

function installCommand(project: Project, manager: Manager, yarnBerry: boolean): string {
  const [locked, unlocked] = {
    npm: ['npm ci --no-audit --no-fund', 'npm install --no-save --no-audit --no-fund'],
    pnpm: ['pnpm install --frozen-lockfile', 'pnpm install --no-lockfile'],
    bun: ['bun install --frozen-lockfile', 'bun install --no-save'],
    yarn: yarnBerry
      ? ['yarn install --immutable', leavingNo('yarn.lock', 'yarn install')]
      : ['yarn install --frozen-lockfile', 'yarn install --pure-lockfile'],
  }[manager] as [string, string];
  return LOCKFILES[manager].some(project.tracks) ? locked : unlocked;
}

export function detectNode(project: Project): Toolchain | undefined {
  if (!project.has('package.json') && !project.has('pnpm-workspace.yaml')) return undefined;
  const root = readPackage(project, 'package.json');
  const manager = managerOf(project, root);
  const members = membersOf(project, root);
  const gate = (name: GateName): string | undefined =>
    commandIn(root, name, manager) ?? commandAcross(members, name, manager);
  // From version 2, yarn runs no script before an install.
  const yarnBerry = manager === 'yarn' && (project.has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(root.packageManager));
  const installs = (pkg: Package): boolean => dependenciesOf(pkg).length > 0 || 'postinstall' in pkg.scripts;
  const needsSetup = yarnBerry || [root, ...members].some(installs) || (members.length > 0 && manager !== 'pnpm');
  return {
    name: manager,
    setup: needsSetup ? installCommand(project, manager, yarnBerry) : undefined,
    gates: {
      build: gate('build'),
      lint: gate('lint'),
      test: gate('test') ?? (manager === 'bun' ? 'bun test' : undefined),
    },
  };
}
