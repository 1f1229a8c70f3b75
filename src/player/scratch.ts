import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../host/errors.ts';
import { makePrivateDir, stateHome } from '../host/files/files.ts';

export interface Scratch {
  workspace: string;
  /** Where the player says which steps may start. */
  gates: string;
  /** The file that a step's block has as its stdin. */
  inputFile(step: string): string;
  remove(): void;
}

function unlock(dir: string): void {
  chmodSync(dir, 0o700);
  for (const entry of readdirSync(dir, { withFileTypes: true })) if (entry.isDirectory()) unlock(join(dir, entry.name));
}

function remove(dir: string): void {
  try {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error;
    // Some tools, Go among them, leave read-only folders.
    unlock(dir);
    rmSync(dir, { recursive: true, force: true });
  }
}

/** A job's workspace. Its name says when the job must have ended, so a later player can clear what a killed one left. */
export function makeScratch(endsBy: number): Scratch {
  const home = join(stateHome(), 'workspaces');
  makePrivateDir(home);
  for (const name of readdirSync(home)) if (Number.parseInt(name, 10) < Date.now()) remove(join(home, name));
  const dir = mkdtempSync(join(home, `${endsBy}-`));
  const [workspace, gates] = [join(dir, 'workspace'), join(dir, 'gates')];
  for (const folder of [workspace, gates]) mkdirSync(folder);
  return { workspace, gates, inputFile: (step) => join(dir, `${step}.json`), remove: () => remove(dir) };
}
