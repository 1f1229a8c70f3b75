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

/** What one toolchain in a project offers. */
export interface Toolchain {
  name: string;
  setup?: string;
  gates: GateCommands;
}

/** A checkout, as detection sees it. Paths are from its root. */
export interface Project {
  root: string;
  /** The names in the root. */
  names: string[];
  has(name: string): boolean;
  /** Empty for a missing file. */
  read(path: string): string;
  /** A fresh worktree holds only tracked files, whatever lies in this checkout. */
  tracks(name: string): boolean;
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
    tracks: (name) => names.includes(name) && list(name).length > 0,
    read(path) {
      try {
        return readText(join(root, path)) ?? '';
      } catch (error) {
        throw new Refusal(`Cannot read ${path}: ${messageOf(error)}. Make it a readable file.`);
      }
    },
  };
}

/** A manifest that does not parse must not be taken for a project without tests. */
export function readManifest(project: Project, path: string, parse: (text: string) => unknown): unknown {
  const text = project.read(path);
  try {
    return text.trim() === '' ? {} : parse(text);
  } catch (error) {
    const line = (error as { line?: number }).line;
    throw new Refusal(`${path}${line ? `:${line}` : ''}: ${messageOf(error).split('\n')[0]}. Mend the file.`);
  }
}

/** For a tool that cannot be told to write no lockfile. `git clean` spares one that is tracked or ignored. */
export function leavingNo(lockfile: string, command: string): string {
  return `(trap 'git clean -fq ${lockfile}' EXIT; ${command})`;
}
