import { appendFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makePrivateDir, PRIVATE_FILE } from '../host/files/files.ts';
import type { Secrets } from '../host/text/secrets.ts';

export const TRANSCRIPT_KINDS = ['prompt', 'message', 'tool', 'output', 'gate', 'notice'] as const;
export type TranscriptKind = (typeof TRANSCRIPT_KINDS)[number];

const LARGEST_BYTES = 16 * 1024 * 1024;

/** A session as a person would read it: one `{ at, kind, text }` a line. No outcome depends on it. */
export class Transcript {
  #bytes = 0;

  constructor(
    readonly path: string,
    readonly secrets: Secrets,
  ) {}

  get full(): boolean {
    return this.#bytes > LARGEST_BYTES;
  }

  add(kind: TranscriptKind, text: string): void {
    if (!text || this.full) return;
    this.#write(kind, this.secrets.redact(text));
    if (this.full) this.#write('notice', 'The transcript is full; the rest of the session is not kept.');
  }

  #write(kind: TranscriptKind, text: string): void {
    const line = `${JSON.stringify({ at: new Date().toISOString(), kind, text })}\n`;
    this.#bytes += line.length;
    try {
      makePrivateDir(dirname(this.path));
      appendFileSync(this.path, line, { mode: PRIVATE_FILE });
    } catch {
      // A full disk is reported by the next write to the ledger, which matters.
    }
  }
}
