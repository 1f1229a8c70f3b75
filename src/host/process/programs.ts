import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join } from 'node:path';

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Looks on cplat's PATH. A version manager's shim is passed over, since it needs the home folder. */
export function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((dir) => isAbsolute(dir) && basename(dir) !== 'shims');
  return (isAbsolute(name) ? [name] : folders.map((dir) => join(dir, name))).find(isExecutable);
}
