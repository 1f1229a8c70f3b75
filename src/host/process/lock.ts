import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listFolder, makePrivateDir, PRIVATE_FILE } from '../files/files.ts';
import { endOrphansOf } from './sweep.ts';
import { isAlive, ownId, type ProcessId, pidOf } from './table.ts';

// Each contender writes a claim named after its own process, then looks for a rival's. Nobody ever has to delete and
// retake a shared file, so there is no race over a stale lock, and a claim's content does not matter.

/** Disposing it releases the lock. */
type LockAttempt = Disposable & ({ held: true } | { held: false; holderPid: number });

/** Two that claim in the same instant both step back; a few tries, at random times, tell that from a real holder. */
const TIE_BREAKS = 5;

function claimsOn(dir: string, name: string): { path: string; owner: ProcessId }[] {
  return listFolder(dir).flatMap((file) => {
    const [, claimed, owner] = /^(.+)\.(\d+_\d+)\.\w+\.lock$/.exec(file) ?? [];
    return claimed === name && owner ? [{ path: join(dir, file), owner }] : [];
  });
}

export function lockHolder(dir: string, name: string): number | undefined {
  const claim = claimsOn(dir, name).find(({ owner }) => isAlive(owner));
  return claim && pidOf(claim.owner);
}

/** Before it takes over from a dead holder it ends what that one left running, so there is never a second writer. */
export async function tryLock(dir: string, name: string): Promise<LockAttempt> {
  makePrivateDir(dir);
  const path = join(dir, `${name}.${ownId()}.${randomUUID().slice(0, 8)}.lock`);
  const release = (): void => rmSync(path, { force: true });
  for (let attempt = 1; ; attempt++) {
    writeFileSync(path, `${process.pid}\n`, { mode: PRIVATE_FILE });
    const others = claimsOn(dir, name).filter((claim) => claim.path !== path);
    const rival = others.find(({ owner }) => isAlive(owner));
    if (!rival) {
      for (const stale of others) {
        await endOrphansOf(stale.owner);
        rmSync(stale.path, { force: true });
      }
      return { held: true, [Symbol.dispose]: release };
    }
    release();
    if (attempt === TIE_BREAKS) return { held: false, holderPid: pidOf(rival.owner), [Symbol.dispose]: release };
    await sleep(2 + Math.random() * 10 * attempt);
  }
}

/** Waits its turn. */
export async function lock(dir: string, name: string, signal?: AbortSignal): Promise<Disposable> {
  for (;;) {
    signal?.throwIfAborted();
    const attempt = await tryLock(dir, name);
    if (attempt.held) return attempt;
  }
}
