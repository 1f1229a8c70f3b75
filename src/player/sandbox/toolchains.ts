import { existsSync, realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { stateHome } from '../../host/files/files.ts';
import { toolchainPaths } from '../../host/sandbox/toolchains.ts';

export interface Toolchains {
  /** The player's PATH, in its order. */
  path: string[];
  folders: string[];
  env: Record<string, string>;
}

/** What the programs in a `bin` need in order to start. */
export function besideBin(bin: string): string[] {
  return basename(bin) === 'bin' ? ['lib', 'libexec'].map((name) => join(dirname(bin), name)) : [];
}

/**
 * The programs on the player's PATH; `whole` adds all that belongs to their installations. No folder is shown that
 * holds the `vault` or the player's own files. A version manager's shims are passed over, since they need the home folder.
 */
export function findToolchains(whole: boolean, vault: string | undefined): Toolchains {
  const { PATH = '', RUSTUP_HOME = join(homedir(), '.rustup') } = process.env;
  const real = (paths: string[]): string[] => [...new Set(paths.filter(existsSync).map((it) => realpathSync(it)))];
  const closed = [...real([homedir(), tmpdir(), vault ?? '']), process.cwd(), stateHome(), '/usr/local/etc'];
  const isOpen = (folder: string): boolean => !closed.some((place) => `${place}/`.startsWith(join(folder, '/')));
  const path = real(PATH.split(delimiter).filter((dir) => isAbsolute(dir) && basename(dir) !== 'shims')).filter(isOpen);
  const more = whole ? real(toolchainPaths(homedir(), process.env)) : [];
  const folders = [...path, ...path.flatMap(besideBin), ...more].filter(isOpen);
  return { path, folders, env: whole && existsSync(RUSTUP_HOME) ? { RUSTUP_HOME: realpathSync(RUSTUP_HOME) } : {} };
}
