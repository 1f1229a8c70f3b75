// What a built-in block has to work with inside its sandbox.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isInside } from '../definition/scope.ts';

export const GITHUB = 'https://github.com';
export const GITHUB_API = 'https://api.github.com';
/** On both sides of a number in a template, where a reference stood. No tag or typed text has it. */
export const QUOTE_MARK = '\0';

export interface Call<Input> {
  input: Input;
  /** The value of the step's credential. */
  token?: string;
  /** The same for every delivery of one step of one job. */
  idempotencyKey: string;
  /** When the step's time is up, in epoch milliseconds. */
  deadline: number;
}

/** Checked here as well as by the sandbox, since an author may run without one. */
export function inWorkspace(path: string): string {
  const workspace = realpathSync(String(process.env.CPLAT_WORKSPACE));
  const target = resolve(workspace, path);
  let existing = target;
  while (!existsSync(existing)) existing = dirname(existing);
  if (!isInside(realpathSync(existing), workspace)) throw new Error(`the path "${path}" leaves the workspace`);
  return target;
}

/** `path` below `base`, which may have a path of its own. */
export function urlBelow(base: string, path: string): URL {
  return new URL(`${base.replace(/\/+$/, '')}/${path.replace(/^\/+/, '')}`);
}
