import { join } from 'node:path';
import pino, { type Logger } from 'pino';
import type { Secrets } from '../text/secrets.ts';
import { makePrivateDir, PRIVATE_FILE } from './files.ts';

/** cplat's own diagnostics, in `cplat.log`. No outcome depends on them, so a failed write is dropped. */
export function openLog(dir: string, secrets: Secrets): Logger {
  makePrivateDir(dir);
  const file = pino.destination({ dest: join(dir, 'cplat.log'), sync: true, mode: PRIVATE_FILE });
  file.on('error', () => {});
  return pino({ base: { pid: process.pid }, hooks: { streamWrite: (line) => secrets.redact(line) } }, file);
}
