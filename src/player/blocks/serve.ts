import { readSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../host/errors.ts';
import type { Call } from './context.ts';

const NEWLINE = 10;
const CODE: Record<string, () => Promise<{ run(call: Call<never>): unknown }>> = {
  'run-command': () => import('./run-command.ts'),
  'file-template': () => import('./file-template.ts'),
  'gh-query': () => import('./gh-query.ts'),
  'clone-repo': () => import('./clone-repo.ts'),
  'warp-add': () => import('./warp-add.ts'),
};

/** The player sends one line and waits. Descriptors are used directly, because setting up streams takes longer than a call. */
function readLine(): string {
  const chunks: Buffer[] = [];
  for (;;) {
    const buffer = Buffer.allocUnsafe(64 * 1024);
    const chunk = buffer.subarray(0, readSync(0, buffer));
    chunks.push(chunk);
    if (chunk.length === 0 || chunk.at(-1) === NEWLINE) return Buffer.concat(chunks).toString();
  }
}

/** Runs inside the sandbox: for each call, one line of JSON in and one out. A failure ends the process. */
export async function serve(id: string): Promise<number> {
  // A graceful cancellation lets a request that is under way finish, so that its outcome is known.
  process.on('SIGTERM', () => {});
  try {
    const block = await CODE[id]?.();
    if (!block) throw new Error(`${id} is not a built-in block`);
    for (let line = readLine(); line; line = readLine()) {
      writeFileSync(1, `${JSON.stringify(await block.run(JSON.parse(line)))}\n`);
    }
    return 0;
  } catch (error) {
    process.stderr.write(messageOf(error));
    return 1;
  }
}
