import { homedir } from 'node:os';
import { stripVTControlCharacters } from 'node:util';

/** Text from a user or a model, without the escapes and control characters that a terminal would act on. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

export function oneLine(text: string, width = 200): string {
  const line = printable(text.slice(0, width * 8))
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > width ? `${line.slice(0, width - 1)}…` : line;
}

export function lastChars(text: string, count: number): string {
  return text.length > count ? `…${text.slice(-count)}` : text;
}

/** Safe as a file name and as part of a git ref; empty when the text has no Latin letter or digit. */
export function slugify(text: string, length = 48): string {
  return text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, length)
    .replace(/^-+|-+$/g, '');
}

/** One word of a command that the operator can paste. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** The first `most` items, and then one that counts the rest. */
export function firstFew(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
}

/** `a, b and 3 more`. */
export function joinFew(items: string[], most: number): string {
  return [items.slice(0, most).join(', '), ...firstFew(items, most).slice(most)].join(' ');
}

/** More backticks than any run of them in the text, which so cannot close its own fence. */
export function fenceFor(text: string, least = 3): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), least));
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(2)}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** `500ms`, `30s`, `10m`, `1.5h` or `30d` in milliseconds; undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/.exec(text.trim().toLowerCase()) ?? [];
  const scale = MS_PER_UNIT[unit];
  return scale && Math.round(Number(amount) * scale);
}

/** `ABC-123`, `#123` or `AB#123`. */
export const TICKET = /^[\p{L}\d#][\p{L}\d#_./:-]{0,63}$/u;

export function shortSha(commit: string): string {
  return commit.slice(0, 7);
}

/** A path as a person would type it. */
export function tildePath(path: string): string {
  const home = `${homedir()}/`;
  if (path.startsWith(`${process.cwd()}/`)) return path.slice(process.cwd().length + 1);
  return path.startsWith(home) ? `~/${path.slice(home.length)}` : path;
}

export function indent(text: string, spaces = 2): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}
