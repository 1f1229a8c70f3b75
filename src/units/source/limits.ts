import { unreadable } from './list.ts';

const MEGABYTE = 1024 * 1024;
const LIMITS = {
  MB: 8,
  lines: 200_000,
  items: 20_000,
  'Markdown elements': 1_000_000,
  'levels of nesting': 40,
} as const;

export function checkLimit(path: string, unit: keyof typeof LIMITS, count: number): void {
  if (count <= LIMITS[unit]) return;
  const limit = `${LIMITS[unit].toLocaleString('en')} ${unit}`;
  throw unreadable(path, undefined, `too large: the limit is ${limit}. Split it, and ship the parts one by one.`);
}

export function checkSize(path: string, bytes: number): void {
  checkLimit(path, 'MB', bytes / MEGABYTE);
}
