import { randomUUID } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, listFolder } from '../files/files.ts';
import { runCommand } from '../process/run.ts';

const SUFFIX = '.trash';
/** `rm` is several times faster than Node on a large tree, and needs no memory of ours. */
const REMOVE = 'rm -rf -- "$@" || { chmod -R u+w "$@"; rm -rf -- "$@"; }';

/** For small folders. One that holds read-only folders, as Go makes them, takes a process. */
export async function removeFolders(paths: string[]): Promise<void> {
  try {
    for (const path of paths) rmSync(path, { recursive: true, force: true });
  } catch {
    await runCommand(['/bin/sh', '-c', REMOVE, 'sh', ...paths], { cwd: '/' });
  }
}

/** Folders on their way out. What one call does not finish deleting, a later one does. */
export class Trash {
  readonly #giveUp = new AbortController();
  readonly #deleting = new Map<string, Promise<unknown>>();

  constructor(readonly dir: string) {}

  /** Renamed first, so that a crash cannot leave something that looks like a checkout with files deleted by hand. */
  add(folder: string): Promise<unknown> {
    const name = randomUUID() + SUFFIX;
    const moved = ifPresent(() => {
      renameSync(folder, join(this.dir, name));
      return true;
    });
    return moved ? this.#delete(name) : Promise.resolve();
  }

  /** Also deletes what earlier calls left. */
  empty(): Promise<unknown> {
    const names = listFolder(this.dir).filter((name) => name.endsWith(SUFFIX));
    return Promise.all(names.map((name) => this.#delete(name)));
  }

  /** Gives the deletions under way this long, and ends the rest. */
  async close(graceMs: number): Promise<void> {
    const timer = setTimeout(() => this.#giveUp.abort(), graceMs);
    await Promise.all(this.#deleting.values());
    clearTimeout(timer);
  }

  #delete(name: string): Promise<unknown> {
    const options = { cwd: this.dir, signal: this.#giveUp.signal };
    const deletion =
      this.#deleting.get(name) ?? runCommand(['/bin/sh', '-c', REMOVE, 'sh', name], options).catch(() => {});
    this.#deleting.set(name, deletion);
    return deletion.finally(() => this.#deleting.delete(name));
  }
}
