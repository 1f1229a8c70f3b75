import {
  closeSync,
  existsSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { codeOf, unlessItFails } from '../errors.ts';

export const PRIVATE_FILE = 0o600;

/** Without links, as git reports a worktree's path. A relative XDG_STATE_HOME is void, by the XDG specification. */
export function stateHome(): string {
  return ownFolderIn(process.env.XDG_STATE_HOME, '.local/state');
}

export function cacheHome(): string {
  return ownFolderIn(process.env.XDG_CACHE_HOME, '.cache');
}

/** The user's, for all programs. */
export function configHome(home = homedir()): string {
  return process.env.XDG_CONFIG_HOME || join(home, '.config');
}

function ownFolderIn(given: string | undefined, usual: string): string {
  return withoutLinks(join(given && isAbsolute(given) ? given : join(homedir(), usual), 'cplat'));
}

function withoutLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(withoutLinks(dirname(path)), basename(path));
}

/** TMPDIR can be relative, or outlive its folder, as it does in an old tmux session. */
export function temporaryFolder(): string {
  return realpathSync(existsSync(tmpdir()) ? tmpdir() : '/tmp');
}

/** A new name for a short-lived file. */
export function scratchPath(purpose: string): string {
  return join(temporaryFolder(), `cplat-${purpose}-${crypto.randomUUID()}`);
}

export function makePrivateDir(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** UTF-8 as text, without its byte order mark. */
export function decode(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

/** The result of a file operation, or undefined if the file is not there. */
export function ifPresent<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** The names in a folder; none if it is not there. */
export function listFolder(dir: string): string[] {
  return ifPresent(() => readdirSync(dir)) ?? [];
}

export function readText(path: string): string | undefined {
  return ifPresent(() => decode(readFileSync(path)));
}

/** Undefined for a missing or damaged file: for files that are rebuilt when they cannot be read. */
export function parseJson(text: string | undefined): unknown {
  return unlessItFails(() => JSON.parse(text ?? ''));
}

/** Replaces a private file atomically: a reader sees the old content or the new, never a part. */
export function replaceFile(path: string, content: string, { durable = false, executable = false } = {}): void {
  makePrivateDir(dirname(path));
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, content, { mode: executable ? 0o700 : PRIVATE_FILE, flush: durable });
  renameSync(draft, path);
  if (durable) syncDirectory(dirname(path));
}

/** A file descriptor that `using` closes. */
export function openFile(path: string, flags = 'r'): { fd: number } & Disposable {
  const fd = openSync(path, flags, PRIVATE_FILE);
  return { fd, [Symbol.dispose]: () => closeSync(fd) };
}

/** Makes a new or renamed file's name survive a power cut. */
export function syncDirectory(path: string): void {
  using directory = openFile(path);
  fsyncSync(directory.fd);
}

/** Writes a file of the project, or removes it when `content` is undefined. A link is replaced, not followed. */
export function writeOrRemove(path: string, content: string | Buffer | undefined): void {
  if (content === undefined || ifPresent(() => lstatSync(path))?.isSymbolicLink()) rmSync(path, { force: true });
  if (content === undefined) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
