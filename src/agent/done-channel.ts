import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { messageOf } from '../host/errors.ts';
import { makePrivateDir, parseJson } from '../host/files/files.ts';
import { selfCommand } from '../host/process/self.ts';
import { shellQuote } from '../host/text/text.ts';

// How `cplat done`, typed in a session, reaches the supervisor: a confined shell can see none of cplat's state.
// It is a loopback port with a password, since the path of a Unix socket may be only about a hundred bytes long.

export const ADDRESS_VARIABLE = 'CPLAT_SESSION';

const claimSchema = z.object({ subject: z.string().optional(), blocked: z.string().optional() });
const answerSchema = z.object({ accepted: z.boolean(), text: z.string() });
export type Claim = z.infer<typeof claimSchema>;
export type Answer = z.infer<typeof answerSchema>;

/** Makes `folder` hold a `cplat` that is this one, to be put on a PATH. */
export function writeShim(folder: string, address = ''): void {
  makePrivateDir(folder);
  // A project's NODE_OPTIONS may load code that is meant for its tests.
  const script = `#!/bin/sh\nunset NODE_OPTIONS\n${ADDRESS_VARIABLE}=${address} exec ${selfCommand().map(shellQuote).join(' ')} "$@"\n`;
  writeFileSync(join(folder, 'cplat'), script, { mode: 0o700 });
}

/** Answers each `cplat done` that is run from `folder`, until it is disposed. */
export async function serveDone(folder: string, answer: (claim: Claim) => Promise<Answer>): Promise<Disposable> {
  const password = randomUUID();
  const server = createServer({ noDelay: true }, (socket) => {
    socket.unref().on('error', () => {});
    createInterface(socket)
      .on('error', () => {})
      .once('line', async (line) => {
        const claim = line.startsWith(password) && claimSchema.safeParse(parseJson(line.slice(password.length))).data;
        const failed = (error: unknown): Answer => ({ accepted: false, text: messageOf(error) });
        socket.end(claim ? JSON.stringify(await answer(claim).catch(failed)) : '');
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  writeShim(folder, `${(server.address() as AddressInfo).port}/${password}`);
  return { [Symbol.dispose]: () => void server.close() };
}

/** Undefined when the supervisor has gone. */
export async function sendDone(address: string, claim: Claim): Promise<Answer | undefined> {
  const [port, password] = address.split('/');
  const socket = connect(Number(port), '127.0.0.1');
  socket.write(`${password}${JSON.stringify(claim)}\n`);
  return answerSchema.safeParse(parseJson(await text(socket).catch(() => ''))).data;
}
