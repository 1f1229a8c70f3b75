import { createHash } from 'node:crypto';
import { isObject } from './definition/references.ts';

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** The same for equal JSON values, whatever the order of their keys. */
export function hashOf(value: unknown): string {
  const sorted = (_: string, part: unknown): unknown =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return sha256(JSON.stringify(value, sorted));
}
