import { mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivateDir, stateHome } from '../host/files/files.ts';
import { removeTree } from './files/remove.ts';

/** A job's folders on this machine, which last for one delivery. */
export interface Scratch extends Disposable {
  dir: string;
  workspace: string;
  /** What the player makes for its sandboxes to read. */
  shared: string;
}

/** Its name says when the job must have ended, so a later player can clear what a killed one left. */
export function makeScratch(endsBy: number): Scratch {
  const home = join(stateHome(), 'workspaces');
  makePrivateDir(home);
  for (const name of readdirSync(home)) if (Number.parseInt(name, 10) < Date.now()) removeTree(join(home, name));
  const dir = mkdtempSync(join(home, `${endsBy}-`));
  const [workspace, shared] = [join(dir, 'workspace'), join(dir, 'shared')];
  for (const folder of [workspace, shared]) mkdirSync(folder);
  return { dir, workspace, shared, [Symbol.dispose]: () => removeTree(dir) };
}
