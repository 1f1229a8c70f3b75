// Builds dist/release: an archive of the binary for each platform named, or for all four, and their checksums.
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempDisposableSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execaSync } from 'execa';
import { NOTICES, noticesFor } from './notices.ts';

const PLATFORMS = ['darwin-arm64', 'darwin-x64', 'linux-arm64', 'linux-x64'];
const OUT = resolve('dist/release');

const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const digest = (algorithm: string, path: string, encoding: 'hex' | 'base64') =>
  createHash(algorithm).update(readFileSync(path)).digest(encoding);
const { packages } = readJson('package-lock.json');
const bunNotice = `Bun ${packages['node_modules/bun'].version} (MIT), the runtime

Bun links JavaScriptCore (LGPL-2) and other libraries. Their licences, and how to link it anew, are at
https://github.com/oven-sh/bun/blob/main/LICENSE.md
`;

/** Left to itself, bun downloads the other platform's runtime with no regard to the lockfile. */
function fetchRuntime(platform: string, dir: string): string {
  const name = `@oven/bun-${platform.replace('arm64', 'aarch64')}`;
  const { version, integrity } = packages[`node_modules/${name}`];
  const tarball = join(dir, execaSync({ cwd: dir })`npm pack --loglevel=error ${name}@${version}`.stdout);
  if (`sha512-${digest('sha512', tarball, 'base64')}` !== integrity) {
    throw new Error(`${name}@${version} is not the package that package-lock.json names.`);
  }
  execaSync({ cwd: dir })`tar -xzf ${tarball}`;
  return join(dir, 'package/bin/bun');
}

/** Returns the archive's line in SHA256SUMS. */
function release(platform: string): string {
  using scratch = mkdtempDisposableSync(join(tmpdir(), 'cplat-release-'));
  const dir = scratch.path;
  execaSync({ stdio: 'inherit' })`${process.execPath} scripts/build-binary.ts --target=bun-${platform}
      --compile-executable-path=${fetchRuntime(platform, dir)} --outfile=${dir}/cplat --metafile=${dir}/meta.json`;
  writeFileSync(join(dir, NOTICES), noticesFor(readJson(join(dir, 'meta.json')), bunNotice));
  cpSync('LICENSE', join(dir, 'LICENSE'));
  const archive = `cplat-${platform}.tar.gz`;
  execaSync({ cwd: dir })`tar -czf ${join(OUT, archive)} cplat LICENSE ${NOTICES}`;
  return `${digest('sha256', join(OUT, archive), 'hex')}  ${archive}\n`;
}

const wanted = process.argv.length > 2 ? process.argv.slice(2) : PLATFORMS;
const unknown = wanted.find((platform) => !PLATFORMS.includes(platform));
if (unknown) throw new Error(`${unknown} is not one of ${PLATFORMS.join(', ')}.`);
rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT, { recursive: true });
writeFileSync(join(OUT, 'SHA256SUMS'), wanted.map(release).join(''));
