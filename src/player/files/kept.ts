// The workspace of a waiting job, kept in its queue so that any player can go on with the files that were approved.
import { randomUUID } from 'node:crypto';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { create } from 'tar';
import type { Redaction } from '../credentials/redaction.ts';
import { MB } from '../definition/format.ts';
import type { KeptFiles } from '../job.ts';
import type { Queue } from '../queue/queue.ts';
import { unpack } from './unpack.ts';

const PART_BYTES = 4 * MB;
const MOST_MB = 1024;
/** So that a credential that lies across two chunks is seen. */
const OVERLAP = 16 * 1024;

export async function keepFiles(
  workspace: string,
  queue: Queue,
  job: string,
  redaction: Redaction,
): Promise<KeptFiles> {
  const kept = { key: randomUUID(), parts: 0 };
  async function* withoutCredentials(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let text = '';
    for await (const chunk of chunks) {
      text = redaction.isEmpty ? '' : text.slice(-OVERLAP) + Buffer.from(chunk).toString();
      if (redaction.holdsCredential(text))
        throw new Error('a file in the workspace holds a credential. Delete it in an earlier step');
      yield chunk;
    }
  }
  async function store(chunks: AsyncIterable<Buffer>): Promise<void> {
    let [part, bytes]: [Buffer[], number] = [[], 0];
    const flush = async (): Promise<void> => {
      if (kept.parts * PART_BYTES >= MOST_MB * MB)
        throw new Error(
          `the workspace is over ${MOST_MB} MB when packed. Delete what is not needed in an earlier step`,
        );
      await queue.writePart(job, `${kept.key}.${kept.parts++}`, Buffer.concat(part));
      [part, bytes] = [[], 0];
    };
    for await (const chunk of chunks) {
      part.push(chunk);
      bytes += chunk.length;
      if (bytes >= PART_BYTES) await flush();
    }
    await flush();
  }
  const onwarn = (code: string, message: unknown): void => {
    // Sockets and pipes mean nothing without their processes.
    if (code !== 'TAR_ENTRY_UNSUPPORTED') throw new Error(String(message));
  };
  const archive = create({ cwd: workspace, maxReadSize: MB, onwarn }, ['.']);
  await pipeline(withoutCredentials(archive), createGzip({ level: 1 }), store);
  return kept;
}

export function restoreFiles(workspace: string, queue: Queue, job: string, { key, parts }: KeptFiles): Promise<void> {
  async function* read(): AsyncGenerator<Uint8Array> {
    for (let index = 0; index < parts; index++) {
      const part = await queue.readPart(job, `${key}.${index}`);
      if (!part) throw new Error('they are no longer in the queue');
      yield part;
    }
  }
  return unpack(read(), workspace);
}
