import { posix } from 'node:path';
import picomatch from 'picomatch';
import * as z from 'zod';
import type { GateName } from '../../gate-names.ts';
import { dependenciesOf, packageJsonSchema } from '../../package-json.ts';
import { parseYaml } from '../../yaml-file.ts';
import { type Folder, inTurn, leavingNo, readManifest, type Toolchain } from '../folder.ts';
import { commandAcross, commandIn, furtherChecks, type Manager, type Package } from './node-scripts.ts';

const LOCKFILES: Record<Manager, string[]> = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
};

function readPackage(folder: Folder, path: string): Package {
  return { ...packageJsonSchema.parse(Object(readManifest(folder, path, JSON.parse))), dir: posix.dirname(path) };
}

function managerOf(folder: Folder, root: Package): Manager {
  const managers = Object.keys(LOCKFILES) as Manager[];
  const locked = managers.filter((manager) => LOCKFILES[manager].some(folder.has));
  return (
    managers.find((manager) => root.packageManager.startsWith(`${manager}@`)) ??
    (locked.length > 1 ? locked.find((manager) => LOCKFILES[manager].some(folder.tracks)) : locked[0]) ??
    (folder.has('pnpm-workspace.yaml') ? 'pnpm' : 'npm')
  );
}

/** The workspace's packages, each after those that it depends on. */
function membersOf(folder: Folder, root: Package): Package[] {
  const path = 'pnpm-workspace.yaml';
  const { value } = parseYaml(folder.read(path), z.object({ packages: z.array(z.string()).nullish() }), { path });
  const globs = value.packages ?? root.workspaces;
  if (globs.length === 0) return [];
  const manifests = (excluded: boolean): string[] =>
    globs
      .filter((glob) => glob.startsWith('!') === excluded)
      .map((glob) => posix.join(glob.replace(/^!/, ''), 'package.json'));
  const isMember = picomatch(manifests(false), { ignore: manifests(true) });
  const paths = folder.find(/\/package\.json$/).filter((file) => isMember(file));
  const members = paths.map((file) => readPackage(folder, file));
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

function installCommand(folder: Folder, manager: Manager, yarnBerry: boolean): string {
  const [locked, unlocked] = {
    npm: ['npm ci --no-audit --no-fund', 'npm install --no-save --no-audit --no-fund'],
    pnpm: ['pnpm install --frozen-lockfile', 'pnpm install --no-lockfile'],
    bun: ['bun install --frozen-lockfile', 'bun install --no-save'],
    yarn: yarnBerry
      ? ['yarn install --immutable', leavingNo('yarn.lock', 'yarn install')]
      : ['yarn install --frozen-lockfile', 'yarn install --pure-lockfile'],
  }[manager] as [string, string];
  return LOCKFILES[manager].some(folder.tracks) ? locked : unlocked;
}

export function node(folder: Folder): Toolchain {
  const root = readPackage(folder, 'package.json');
  const manager = managerOf(folder, root);
  const members = membersOf(folder, root);
  const workspace = { manager, members, folder };
  const scripted = [root, ...members].some(({ scripts }) => /^(?!echo|bun test)./.test(scripts.test ?? ''));
  const hasTests = folder.find(/[._](test|spec)\.[cm]?[jt]sx?$/).length > 0;
  const gate = (name: GateName): string | undefined =>
    commandIn(root, name, workspace) ?? commandAcross(name, workspace);
  const [build, lint] = [gate('build'), gate('lint')];
  const test =
    gate('test') ?? (manager === 'bun' && !scripted && (folder.dir === '.' || hasTests) ? 'bun test' : undefined);
  // From version 2, yarn runs no script before an install.
  const yarnBerry = manager === 'yarn' && (folder.has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(root.packageManager));
  const installs = (pkg: Package): boolean => dependenciesOf(pkg).length > 0 || 'postinstall' in pkg.scripts;
  const needsSetup = yarnBerry || [root, ...members].some(installs) || (members.length > 0 && manager !== 'pnpm');
  return {
    name: manager,
    setup: needsSetup ? installCommand(folder, manager, yarnBerry) : undefined,
    gates: { build, lint: inTurn(lint, ...furtherChecks(root, [build, lint, test], workspace)), test },
    covers: (dir) => members.some((member) => member.dir === dir),
  };
}
