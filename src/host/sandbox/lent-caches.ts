// Maven, cargo and go fetch packages in the gates, which have no login. So the private home starts with what the operator
// has fetched or installed already: archives as links into a read-only view of their cache, and the small rest as copies.

import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { listFolder, readText, replaceFile } from '../files/files.ts';
import { isWithin } from '../files/paths.ts';

export interface LentCache {
  /** The operator's. */
  source: string;
  /** Where confined code looks for it, from the home folder. */
  name: string;
}

const NEVER_CHANGES = /(?:\.(?:jar|pom|aar|zip|crate)$|^content-v2\/)/;
/** Without its notes of origin, Maven takes a package for one of its own, whichever repositories are configured. */
const LEFT_OUT = /(?:_remote\.repositories|resolver-status\.properties|\.(?:lastUpdated|lock|sha1|md5|partial|tmp))$/;

/** Those of the package managers that the project uses. */
export function cachesToLend(root: string, home: string, env: NodeJS.ProcessEnv): LentCache[] {
  const folders = ['.', ...listFolder(root)];
  const uses = (manifest: string): boolean => folders.some((folder) => existsSync(join(root, folder, manifest)));
  const cargo = env.CARGO_HOME || join(home, '.cargo');
  const go = env.GOMODCACHE || join(env.GOPATH?.split(':')[0] || join(home, 'go'), 'pkg/mod');
  const caches: [used: boolean, usual: string, source?: string][] = [
    [uses('pom.xml'), '.m2/repository'],
    [uses('Cargo.toml'), '.cargo/registry/cache', join(cargo, 'registry/cache')],
    [uses('Cargo.toml'), '.cargo/registry/index', join(cargo, 'registry/index')],
    [uses('go.mod'), 'go/pkg/mod/cache/download', join(go, 'cache/download')],
    // Otherwise `setup` can fetch what it needs, and this cache is the largest.
    [env.npm_config_offline === 'true' && uses('package.json'), '.npm/_cacache'],
  ];
  return caches.flatMap(([used, usual, source = join(home, usual)]) =>
    used && existsSync(source) ? [{ source, name: isWithin(source, home) ? relative(home, source) : usual }] : [],
  );
}

/** `view` is where confined code can read the cache. Only what has come or gone since the last time is dealt with. */
export function lend({ source, name }: LentCache, view: string, privateHome: string): void {
  const target = join(privateHome, name);
  const list = join(target, '.cplat-lent');
  const before = new Set(readText(list)?.split('\n'));
  const files = readdirSync(source, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const now = new Set(
    files.map((file) => relative(source, join(file.parentPath, file.name))).filter((path) => !LEFT_OUT.test(path)),
  );
  const found = (path: string) => lstatSync(join(target, path), { throwIfNoEntry: false });
  for (const path of before.difference(now)) if (found(path)?.isSymbolicLink()) rmSync(join(target, path));
  for (const path of now.difference(before)) {
    if (found(path)) continue;
    // `mvn install` writes over what it installed before.
    const reinstalled = path.includes('SNAPSHOT') || now.has(join(path, '../../maven-metadata-local.xml'));
    mkdirSync(dirname(join(target, path)), { recursive: true });
    if (NEVER_CHANGES.test(path) && !reinstalled) symlinkSync(join(view, path), join(target, path));
    else cpSync(join(source, path), join(target, path));
  }
  replaceFile(list, [...now].join('\n'));
}
