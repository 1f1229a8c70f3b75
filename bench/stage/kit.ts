// Everything that a benchmark runs, gathered in one scratch folder that an unprivileged user can read.

import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { PROJECT } from '../../test/support/machine.ts';

export const PEERS = { 'ralphy-cli': '4.7.2', 'ralph-tui': '0.11.0' };
const KIT = join(tmpdir(), `cplat-bench-${process.getuid?.()}`);
export const inKit = (...path: string[]) => join(KIT, ...path);

const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: PROJECT, stdio: ['ignore', 2, 2] });

function isInstalled([name, version]: [string, string]) {
  const manifest = inKit('node_modules', name, 'package.json');
  return existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).version === version;
}

export function prepareKit({ build }: { build: boolean }) {
  mkdirSync(inKit('bin'), { recursive: true });
  if (statSync(KIT).uid !== process.getuid?.()) throw new Error(`${KIT} belongs to another user. Set TMPDIR.`);
  if (build) for (const script of ['build', 'build-binary']) run(process.execPath, `scripts/${script}.ts`);
  // The install alone uses the caller's own npm settings.
  if (!Object.entries(PEERS).every(isInstalled)) {
    const pinned = Object.entries(PEERS).map((peer) => peer.join('@'));
    run('npm', 'install', '--prefix', KIT, '--ignore-scripts', '--no-audit', '--no-fund', ...pinned);
  }
  rmSync(inKit('cplat'), { recursive: true, force: true });
  for (const path of ['dist', 'package.json']) cpSync(join(PROJECT, path), inKit('cplat', path), { recursive: true });
  for (const name of ['claude', 'bun']) copyFileSync(join(PROJECT, 'node_modules/.bin', name), inKit('bin', name));
  // Stripped here, since the time that Node takes to do it would be counted as claude's.
  buildSync({ entryPoints: [join(import.meta.dirname, 'tap.ts')], outfile: inKit('tap.mjs') });
}
