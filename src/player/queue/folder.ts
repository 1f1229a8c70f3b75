import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  ifPresent,
  listFolder,
  makePrivateDir,
  PRIVATE_FILE,
  readText,
  replaceFile,
  syncDirectory,
} from '../../host/files/files.ts';
import { FIRST_LEASE_MS, type Lease, type Queue } from './queue.ts';

const DATED_NAME = /^\d{15}\./;

/** A name that sorts by time. */
const dated = (at: number, id: string): string => `${String(Math.round(at)).padStart(15, '0')}.${id}`;

/**
 * A queue in a folder on a local disk. Each open job has one empty ticket file, named for the time from which it may be
 * claimed. To claim, renew or give back is to rename it, and of the players that try one rename only one succeeds.
 */
export class FolderQueue implements Queue {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  async write(id: string, record: string, options: { durable: boolean }): Promise<void> {
    replaceFile(join(this.dir, 'jobs', `${id}.json`), record, options);
  }

  async read(id: string): Promise<string | undefined> {
    return readText(join(this.dir, 'jobs', `${id}.json`));
  }

  async swap(id: string, expected: string, record: string): Promise<boolean> {
    const { lock } = await import('../../host/process/lock.ts');
    using _ = await lock(join(this.dir, 'locks'), id);
    if ((await this.read(id)) !== expected) return false;
    await this.write(id, record, { durable: true });
    return true;
  }

  async log(id: string, line: string): Promise<void> {
    const append = (): unknown =>
      appendFileSync(join(this.dir, 'trails', `${id}.jsonl`), `${line}\n`, { mode: PRIVATE_FILE }) ?? true;
    if (ifPresent(append)) return;
    makePrivateDir(join(this.dir, 'trails'));
    append();
  }

  async readLog(id: string): Promise<string[]> {
    return (readText(join(this.dir, 'trails', `${id}.jsonl`)) ?? '').split('\n').slice(0, -1);
  }

  async writePart(id: string, name: string, bytes: Buffer): Promise<void> {
    const folder = join(this.dir, 'files', id);
    makePrivateDir(folder);
    writeFileSync(join(folder, name), bytes, { mode: PRIVATE_FILE, flush: true });
    syncDirectory(folder);
  }

  async readPart(id: string, name: string): Promise<Buffer | undefined> {
    return ifPresent(() => readFileSync(join(this.dir, 'files', id, basename(name))));
  }

  async dropParts(id: string): Promise<void> {
    rmSync(join(this.dir, 'files', id), { recursive: true, force: true });
  }

  async ids(): Promise<string[]> {
    return this.#list('jobs').flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
  }

  async enqueue(ticket: string): Promise<void> {
    this.#touch('tickets', dated(Date.now(), ticket));
    syncDirectory(join(this.dir, 'tickets'));
  }

  async claim(): Promise<Lease | undefined> {
    for (const { name, id } of this.#due('tickets', Date.now())) {
      const holder = randomUUID();
      let ticket = join(this.dir, 'tickets', name);
      const renew = async (ms: number): Promise<boolean> => {
        const next = join(this.dir, 'tickets', `${dated(Date.now() + ms, id)}.${holder}`);
        const moved = ifPresent(() => renameSync(ticket, next) ?? true) ?? false;
        if (moved) ticket = next;
        return moved;
      };
      if (!(await renew(FIRST_LEASE_MS))) continue;
      return {
        id,
        renew,
        finish: async () => rmSync(ticket, { force: true }),
        giveBack: async (ms) => void (await renew(ms)),
      };
    }
    return undefined;
  }

  async hasWork(except?: ReadonlySet<string>): Promise<boolean> {
    return this.#due('tickets', Infinity).some(({ id }) => !except?.has(id));
  }

  async requestCancel(id: string): Promise<void> {
    this.#touch('cancelled', id);
  }

  async withdrawCancel(id: string): Promise<void> {
    rmSync(join(this.dir, 'cancelled', id), { force: true });
  }

  async isCancelRequested(id: string): Promise<boolean> {
    return existsSync(join(this.dir, 'cancelled', id));
  }

  async markExpiry(id: string, at: number): Promise<void> {
    this.#touch('expiries', dated(at, id));
  }

  async sweep(now: number, expire: (id: string) => Promise<void>): Promise<void> {
    for (const { name, id } of this.#due('expiries', now)) {
      await expire(id);
      rmSync(join(this.dir, 'expiries', name), { force: true });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {}

  #list(folder: string): string[] {
    return listFolder(join(this.dir, folder));
  }

  #due(folder: string, now: number): { name: string; id: string }[] {
    const due = this.#list(folder).filter((name) => DATED_NAME.test(name) && Number.parseInt(name, 10) <= now);
    return due.sort().map((name) => ({ name, id: name.split('.')[1] ?? '' }));
  }

  #touch(folder: string, name: string): void {
    makePrivateDir(join(this.dir, folder));
    writeFileSync(join(this.dir, folder, name), '');
  }
}
