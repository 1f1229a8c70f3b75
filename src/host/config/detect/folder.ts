import { posix } from 'node:path';
import { messageOf, Refusal } from '../../errors.ts';
import { shellQuote } from '../../text/text.ts';
import type { GateCommands, Project } from '../project.ts';

/** What one stack offers in one folder. Its commands run from there. */
export interface Toolchain {
  /** Where it says more than the stack's name: the package manager. */
  name?: string;
  setup?: string;
  gates: GateCommands;
  /** Whether its commands take in the app of the same stack in this folder below. */
  covers?: (dir: string) => boolean;
}

/** A folder that may hold an app. Paths are from the folder. */
export interface Folder {
  /** From the repository's root. */
  dir: string;
  /** The tracked files, at any depth. */
  files: string[];
  has(path: string): boolean;
  /** A fresh worktree holds only tracked files, whatever lies in this checkout. */
  tracks(path: string): boolean;
  /** The tracked files that match, at any depth, without those of samples and other people's code. */
  find(pattern: RegExp): string[];
  /** Empty for a missing file. */
  read(path: string): string;
  /** What CI runs here, each command from its program on. Undefined where there is no CI to learn from. */
  ci: string[] | undefined;
  /** The operator names `setup`, so the gates assume nothing about what the detected one would have made. */
  ownSetup: boolean;
}

/** A command that changes files cannot be a gate. */
export const REWRITES = /\s--(fix|write|apply)(?![\w=-])|\b(prettier|gofmt|goimports)\b[^&|;]* -w\b/;

const SAMPLES =
  /(^|\/)(_*(examples?|samples?|demos?|fixtures?|templates?)_*|testdata|vendor|node_modules|(third|3rd)[-_]?party|extern(al)?|_?deps)\//i;

/** Java's packages are folders, and `com/example` is the commonest of them. */
export function isSample(path: string): boolean {
  return SAMPLES.test(path.replace(/\/(java|kotlin|scala|groovy)\/.*/, '/'));
}

export function openFolder(project: Project, tracked: string[], dir: string): Folder {
  const prefix = dir === '.' ? '' : `${dir}/`;
  const files = tracked.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  const tracks = (path: string): boolean => files.some((file) => file === path || file.startsWith(`${path}/`));
  return {
    dir,
    files,
    tracks,
    has: (path) => (dir === '.' && project.has(path)) || tracks(path),
    find: (pattern) => files.filter((file) => pattern.test(file) && !isSample(file)),
    read: (path) => project.read(posix.join(dir, path)),
    ci: undefined,
    ownSetup: false,
  };
}

/** The first command of CI in this folder that matches. */
export function inCi({ ci }: Folder, pattern: RegExp): string | undefined {
  return ci?.find((line) => pattern.test(line));
}

/** A checker that CI leaves out may well fail on the base, so being set up counts only where there is no CI. */
export function checksWith(folder: Folder, pattern: RegExp, isSetUp = false): boolean {
  return folder.ci ? inCi(folder, pattern) !== undefined : isSetUp;
}

export function inTurn(...commands: (string | false | undefined)[]): string | undefined {
  return [...new Set(commands)].filter(Boolean).join(' && ') || undefined;
}

export function inFolder(dir: string, command: string | undefined): string | undefined {
  return command && dir !== '.' ? `(cd ${shellQuote(`./${dir}`)} && ${command})` : command;
}

/** A manifest that does not parse must not be taken for a project without tests. */
export function readManifest(folder: Folder, path: string, parse: (text: string) => unknown): unknown {
  const text = folder.read(path);
  try {
    return text.trim() === '' ? {} : parse(text);
  } catch (error) {
    const line = (error as { line?: number }).line;
    const place = `${posix.join(folder.dir, path)}${line ? `:${line}` : ''}`;
    throw new Refusal(`${place}: ${messageOf(error).split('\n')[0]}. Mend the file.`);
  }
}

/** For a tool that cannot be told to write no lockfile. `git clean` spares one that is tracked or ignored. */
export function leavingNo(lockfile: string, command: string): string {
  return `(trap 'git clean -fq ${lockfile}' EXIT; ${command})`;
}

/** Keeps what is made in a folder out of every commit, whatever the project ignores. */
export function hidden(dir: string): string {
  return `echo '*' > ${dir}/.gitignore`;
}
