import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { findProgram, isExecutable } from '../../host/process/programs.ts';
import { shellQuote } from '../../host/text/text.ts';
import type { Step } from '../definition/step.ts';
import { resolveIn } from '../files/root.ts';
import { environmentOf, rootOf } from './image-root.ts';

type Use = Pick<Step, 'block' | 'with'>;

export const isOwnFile = (program: string): boolean => program.includes('/') && !isAbsolute(program);

function firstBytes(path: string): string {
  const [file, bytes] = [openSync(path, 'r'), Buffer.alloc(256)];
  readSync(file, bytes);
  closeSync(file);
  return bytes.toString();
}

function findInImage(digest: string, program: string): string | undefined {
  const folders = isAbsolute(program) ? [''] : (environmentOf(digest).PATH ?? '').split(':');
  return folders.map((folder) => resolveIn(rootOf(digest), join(folder, program))).find(isExecutable);
}

/** Where a block's program is on this machine. */
export function programOf({ block: { own, programFor }, with: input }: Use): string | undefined {
  const program = programFor?.(input);
  if (!program) return undefined;
  if (own && isOwnFile(program)) return [resolve(own.dir, program)].find(isExecutable);
  return own?.image ? findInImage(own.image.digest, program) : findProgram(program);
}

/** Why a block's program cannot start on this machine. An image must have been unpacked. */
export function programFault(use: Use): string | undefined {
  const { own, programFor } = use.block;
  const program = programFor?.(use.with);
  // run-command always has the player's own.
  if (!program || (!own && program === 'cplat')) return undefined;
  const fault = (cause: string): string => `runs "${program}", which ${cause}`;
  const found = programOf(use);
  if (found) {
    const isWindowsScript = isOwnFile(program) && /^#!.*\r\n/.test(firstBytes(found));
    return isWindowsScript
      ? fault('has Windows line ends, so its #! line names no program. Save it with LF.')
      : undefined;
  }
  if (own?.image && !isOwnFile(program)) return fault('is not in its image.');
  const beside = own && resolve(own.dir, program);
  const isThere = beside && existsSync(beside);
  if (!program.includes('/'))
    return fault(`is not on this player's PATH.${isThere ? ` For the block's own file, write ./${program}.` : ''}`);
  return fault(isThere ? `is not executable. Type: chmod +x ${shellQuote(beside)}` : 'does not exist.');
}
