import { fstatSync, readSync } from 'node:fs';
import { ifPresent, openFile } from '../host/files/files.ts';
import type { Stretch } from './entry.ts';

const BLOCK_BYTES = 256 * 1024;
const NEWLINE = 10;

/** Whole lines of a file, each with its newline. `bytes` is reused: read it before asking for the next block. */
export interface Block {
  bytes: Buffer;
  offset: number;
}

/** From `offset` to the last newline. A line with no newline yet is still being written, or was torn by a crash. */
export function* blocksForward(path: string, offset: number): Generator<Block> {
  using file = ifPresent(() => openFile(path));
  if (!file) return;
  let buffer = Buffer.allocUnsafe(BLOCK_BYTES);
  for (;;) {
    const read = readSync(file.fd, buffer, 0, buffer.length, offset);
    const whole = buffer.subarray(0, read).lastIndexOf(NEWLINE) + 1;
    if (whole > 0) yield { bytes: buffer.subarray(0, whole), offset };
    else if (read === buffer.length) buffer = Buffer.allocUnsafe(read * 2);
    else return;
    offset += whole;
  }
}

export function* blocksBackward(path: string, stretch?: Stretch): Generator<Block> {
  using file = ifPresent(() => openFile(path));
  if (!file) return;
  let buffer = Buffer.allocUnsafe(BLOCK_BYTES);
  const floor = stretch?.start ?? 0;
  for (let end = stretch?.end ?? fstatSync(file.fd).size; end > floor; ) {
    const start = Math.max(floor, end - buffer.length);
    const bytes = buffer.subarray(0, readSync(file.fd, buffer, 0, end - start, start));
    const first = start === floor ? 0 : bytes.indexOf(NEWLINE) + 1;
    const last = bytes.lastIndexOf(NEWLINE) + 1;
    if (start > floor && first === last) {
      buffer = Buffer.allocUnsafe(buffer.length * 2);
      continue;
    }
    if (stretch) stretch.bytesRead += last - first;
    yield { bytes: bytes.subarray(first, last), offset: start + first };
    end = start + first;
  }
}

export function endOfWholeLines(path: string): number {
  for (const { offset, bytes } of blocksBackward(path)) return offset + bytes.length;
  return 0;
}

export interface Line {
  text: string;
  offset: number;
}

/** A block's lines in order; with `needle`, only those that contain it, and the rest is never decoded. */
export function linesOf({ bytes, offset }: Block, needle?: string): Line[] {
  const lines: Line[] = [];
  for (let from = 0; from < bytes.length; ) {
    const hit = needle ? bytes.indexOf(needle, from) : from;
    if (hit < 0) break;
    const start = needle ? bytes.lastIndexOf(NEWLINE, hit) + 1 : from;
    const end = bytes.indexOf(NEWLINE, hit);
    lines.push({ text: bytes.toString('utf8', start, end), offset: offset + start });
    from = end + 1;
  }
  return lines;
}

export function lineNumberAt(path: string, offset: number): number {
  let number = 1;
  for (const block of blocksForward(path, 0)) {
    const before = block.bytes.subarray(0, offset - block.offset);
    for (let at = before.indexOf(NEWLINE); at >= 0; at = before.indexOf(NEWLINE, at + 1)) number++;
    if (before.length < block.bytes.length) break;
    if (block.offset + before.length === offset) break;
  }
  return number;
}
