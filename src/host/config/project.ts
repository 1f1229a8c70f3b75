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

function printed(root: string, args: string[]): string {
  const { stdout, status } = spawnSync('git', args, { cwd: root, encoding: 'utf8', maxBuffer: 2 ** 28 });
  return status === 0 ? stdout : '';
}

const namesIn = (listing: string): string[] => listing.split('\0').filter(Boolean);

export function openProject(root: string): Project {
  const names = readdirSync(root).sort();
  return {
    root,
    names,
    list: (...args) => namesIn(printed(root, ['ls-files', '-z', ...args])),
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

/** The project as a tree of its repository holds it. */
export function projectAt(root: string, tree: string): Project {
  const files = namesIn(printed(root, ['ls-tree', '-r', '-z', '--name-only', '--full-tree', tree]));
  const names = [...new Set(files.map((path) => path.replace(/\/.*/s, '')))];
  const read = (path: string): string => printed(root, ['cat-file', 'blob', `${tree}:${path}`]).replace(/^\ufeff/, '');
  return {
    root,
    names,
    list: () => files,
    has: (name) => names.includes(name),
    read: (path) => (files.includes(path) ? read(path) : ''),
  };
}
