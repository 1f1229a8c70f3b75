import {
  closeSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf } from './errors.js';

export const PRIVATE_FILE = 0o600;

export function stateHome(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'cplat');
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

export function readText(path: string): string | undefined {
  return ifPresent(() => decode(readFileSync(path)));
}

/** Undefined for a missing or damaged file: for files that are rebuilt when they cannot be read. */
export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

/** Replaces a private file atomically: a reader sees the old content or the new, never a part. */
export function replaceFile(path: string, content: string, { durable = false } = {}): void {
  makePrivateDir(dirname(path));
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, content, { mode: PRIVATE_FILE, flush: durable });
  renameSync(draft, path);
  if (durable) syncDirectory(dirname(path));
}

/** Makes a new or renamed file's name survive a power cut. */
export function syncDirectory(path: string): void {
  const directory = openSync(path, 'r');
  try {
    fsyncSync(directory);
  } finally {
    closeSync(directory);
  }
}

/** Writes a file of the project, or removes it when `content` is undefined. A link is replaced, not followed. */
export function writeOrRemove(path: string, content: string | Buffer | undefined): void {
  if (content === undefined || ifPresent(() => lstatSync(path))?.isSymbolicLink()) rmSync(path, { force: true });
  if (content === undefined) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}
