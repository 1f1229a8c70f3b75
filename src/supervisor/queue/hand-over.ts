import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { makePrivateDir, openFile, parseJson, readText, replaceFile, temporaryFolder } from '../../host/files/files.ts';
import { lockHolder } from '../../host/process/lock.ts';
import { selfCommand } from '../../host/process/self.ts';
import { isAlive, ownId } from '../../host/process/table.ts';
import type { RunStore } from '../state/run-store.ts';

// An environment holds keys, so it goes from the command to the queue's supervisor over a socket, and stays in memory.

export const QUEUE_LOCK = 'queue';
const PATIENCE_MS = 60_000;
const LOOK_MS = 15;
/** A socket's whole path must fit in 104 bytes. */
const LONGEST_FOLDER = 70;
/** What a claude session tells its own children. A run that it queues outlives it, and is no part of it. */
const PARENT_CLAUDE =
  /^CLAUDE(?:CODE|_PID|_EFFORT|_CODE_(?:CHILD_SESSION|SESSION_ID|SESSION_ATTENDED|ENTRYPOINT|SSE_PORT|MESSAGING_\w+))$/;

const handOverSchema = z.object({ runs: z.array(z.string()), env: z.record(z.string(), z.string()) });
export type HandOver = z.infer<typeof handOverSchema>;
const addressSchema = z.object({ owner: z.string(), socket: z.string() });

/** Not `queue`, where the player keeps its jobs. */
export const queueDir = ({ repository }: RunStore): string => join(repository.stateDir, 'run-queue');
const queueLog = (store: RunStore): string => join(queueDir(store), 'queue.log');
const addressPath = (store: RunStore): string => join(queueDir(store), 'address.json');
const addressOf = (store: RunStore) => addressSchema.safeParse(parseJson(readText(addressPath(store)))).data;

async function send(store: RunStore, message: HandOver): Promise<boolean> {
  const address = addressOf(store);
  // A dead supervisor's path may be anybody's by now.
  if (!address || !isAlive(address.owner)) return false;
  const socket = connect(address.socket).setTimeout(PATIENCE_MS, () => socket.destroy());
  socket.write(`${JSON.stringify(message)}\n`);
  return (await text(socket).catch(() => '')) === 'taken';
}

/** Resolves once the queue's supervisor has the runs, starting one if need be. Of two that start at once, one stays. */
export async function handOver(store: RunStore, runs: string[]): Promise<void> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !PARENT_CLAUDE.test(name)));
  let state = 'idle' as 'idle' | 'starting' | 'failed';
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(LOOK_MS)) {
    if (await send(store, { runs, env: env as HandOver['env'] })) return;
    if (state === 'failed') break;
    if (state === 'starting' || lockHolder(queueDir(store), QUEUE_LOCK)) continue;
    state = 'starting';
    makePrivateDir(queueDir(store));
    using log = openFile(queueLog(store), 'a');
    const [program, ...args] = selfCommand();
    const cwd = store.repository.root;
    const child = spawn(program, [...args, 'serve-queue'], {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', log.fd, log.fd],
    });
    // It exits 0 if it met another, which may have been just leaving.
    child.on('exit', (code) => {
      state = code === 0 ? 'idle' : 'failed';
    });
    child.on('error', () => child.emit('exit', 1)).unref();
  }
  throw new Error(
    `the queue's supervisor did not start; see ${queueLog(store)}.\nThe run is queued. Type: cplat resume`,
  );
}

/** Listens until disposed. The caller holds the queue's lock. */
export async function listen(store: RunStore, take: (message: HandOver) => void): Promise<Disposable> {
  const remove = (socket: string): void => rmSync(dirname(socket), { recursive: true, force: true });
  const stale = addressOf(store)?.socket;
  if (stale && basename(dirname(stale)).startsWith('cplat-queue-')) Promise.try(remove, stale).catch(() => {});
  const parent = Buffer.byteLength(temporaryFolder()) <= LONGEST_FOLDER ? temporaryFolder() : '/tmp';
  const path = join(mkdtempSync(join(parent, 'cplat-queue-')), 'socket');
  const server = createServer((socket) => {
    socket.on('error', () => {});
    createInterface({ input: socket })
      .on('error', () => {})
      .once('line', (line) => {
        const message = handOverSchema.safeParse(parseJson(line)).data;
        if (message) take(message);
        socket.end(message ? 'taken' : '');
      });
  });
  await once(server.listen(path), 'listening');
  replaceFile(addressPath(store), JSON.stringify({ owner: ownId(), socket: path }));
  return {
    [Symbol.dispose]() {
      rmSync(addressPath(store), { force: true });
      server.close();
      remove(path);
    },
  };
}
