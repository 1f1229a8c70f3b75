import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, Refusal } from '../errors.ts';
import { readText } from '../files/files.ts';

export const CONFIG_FILE = 'cplat.yaml';

/** Shell commands. */
export interface GateCommands {
  build?: string;
  lint?: string;
  test?: string;
}

/** A checkout, as detection sees it. Paths are from its root. */
export interface Project {
  root: string;
  /** The names in the root. */
  names: string[];
  has(name: string): boolean;
  /** Empty for a missing file. */
  read(path: string): string;
  /** `git ls-files` with these arguments. */
  list(...args: string[]): string[];
}

export function openProject(root: string): Project {
  const names = readdirSync(root).sort();
  const list = (...args: string[]): string[] => {
    const { stdout } = spawnSync('git', ['ls-files', '-z', ...args], {
      cwd: root,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    });
    return (stdout ?? '').split('\0').filter(Boolean);
  };
  return {
    root,
    names,
    list,
    has: (name) => names.includes(name),
    read(path) {
      try {
        return readText(join(root, path)) ?? '';
      } catch (error) {
        throw new Refusal(`Cannot read ${path}: ${messageOf(error)}. Make it a readable file.`);
      }
    },
  };
}
