import { lstatSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { codeOf } from '../errors.ts';
import { cacheHome, makePrivateDir, readText, replaceFile } from '../files/files.ts';
import { folderNameFor } from '../files/paths.ts';
import { lend } from './lent-caches.ts';
import { CAN_MOUNT, type Policy } from './policy.ts';

/** One for each repository. It outlives a run, so that package caches stay warm. */
export function makePrivateHome(commonDir: string): string {
  const home = join(cacheHome(), folderNameFor(commonDir));
  makePrivateDir(home);
  return realpathSync(home);
}

/** A cache only saves time, so one that cannot be read, or that another run is lending just now, is passed over. */
export function lendCaches({ lent, privateHome }: Policy): void {
  for (const cache of lent) {
    try {
      lend(cache, cache.view, privateHome);
    } catch (error) {
      if (!codeOf(error)) throw error;
    }
  }
}

function link(target: string, path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  rmSync(path, { force: true, recursive: true });
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** Puts the operator's settings in the private home, over whatever an earlier command made of them. */
export function writeHomeSettings(
  policy: Policy,
  files: Record<string, string>,
  { logins }: { logins: boolean },
): void {
  const { home, privateHome, packageSettings } = policy;
  const settings = packageSettings.map(({ name, withoutLogins }) => [name, withoutLogins] as const);
  for (const [name, text] of [...settings, ...Object.entries(files)]) {
    const path = join(privateHome, name);
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    if (isLink || readText(path) !== text) replaceFile(path, text, { executable: text.startsWith('#!') });
  }
  if (policy.homeInside === home && CAN_MOUNT) return;
  const linked = [...policy.shownInHome(), ...(logins ? packageSettings.map(({ name }) => join(home, name)) : [])];
  for (const path of linked) link(path, join(privateHome, relative(home, path)));
}
