import { messageOf } from '../../host/errors.js';
import type { Call } from './context.js';

const CODE: Record<string, () => Promise<{ run(call: Call<never>): unknown }>> = {
  'file-template': () => import('./file-template.js'),
  'gh-query': () => import('./gh-query.js'),
  'clone-repo': () => import('./clone-repo.js'),
  'warp-add': () => import('./warp-add.js'),
};

/** Runs inside the sandbox: for each call, one line of JSON in and one out. A failure ends the process. */
export async function serve(id: string): Promise<number> {
  // A graceful cancellation lets a request that is under way finish, so that its outcome is known.
  process.on('SIGTERM', () => {});
  try {
    const block = await CODE[id]?.();
    if (!block) throw new Error(`${id} is not a built-in block`);
    let line = '';
    for await (const chunk of process.stdin.setEncoding('utf8')) {
      line += chunk;
      if (!chunk.endsWith('\n')) continue;
      const output = await block.run(JSON.parse(line));
      line = '';
      process.stdout.write(`${JSON.stringify(output)}\n`);
    }
    return 0;
  } catch (error) {
    process.stderr.write(messageOf(error));
    return 1;
  }
}
