import { oneLine, plural, printable } from '../../host/text/text.ts';
import { readList } from './detect.ts';
import { checkLimit, checkSize } from './limits.ts';
import { type Entry, type Format, type Item, idKey, type List, unreadable } from './list.ts';

export type { Item } from './list.ts';

export interface Source {
  format: Format;
  title: string | undefined;
  items: Item[];
  /** Lines that tell what is open in the file and will not be run. */
  leftOut: string[];
}

/** A file that holds items of a run. Most runs have one. */
export interface Part {
  /** Relative to the repository. */
  path: string;
  /** The Task Master tag to read. */
  tag?: string | undefined;
  /** For a list below the main one. Its ids start with this. */
  folder?: string | undefined;
}

/** Where a run's items are. A run that version 0.1 began has no `parts`. */
export interface SourcePlace {
  path: string;
  parts?: Part[] | undefined;
}

export function partsIn({ path, parts }: SourcePlace): Part[] {
  return parts ?? [{ path }];
}

const TITLE_WIDTH = 500;

/** A spec's active criteria, or the items of an imported task list. */
export function readSource(part: string | Part, text: string): Source {
  const { format, title, entries, leftOut = [] } = read(part, text);
  const items = entries.map(({ id, title, done }) => ({ id, title: oneLine(title, TITLE_WIDTH), done }));
  return { format, title: oneLine(title ?? '') || undefined, items, leftOut: leftOut.map(printable) };
}

/** One source from those of a run's parts, the main one first. */
export function joinSources([main, ...below]: Source[]): Source {
  if (!main) throw new Error('a source has at least one part');
  const lists = [main, ...below].filter(({ format }) => format !== 'spec');
  if (below.length === 0 || !lists[0]) return main;
  return {
    format: lists[0].format,
    title: main.title,
    items: lists.flatMap(({ items }) => items),
    leftOut: lists.flatMap(({ leftOut }) => leftOut),
  };
}

/** Marks the items done, and changes nothing else. Ids that are unknown, done or criteria are passed over. */
export function tickItems(part: string | Part, text: string, ids: string[]): string {
  const wanted = new Set(ids.map(idKey));
  const edits = read(part, text)
    .entries.filter(({ id, done }) => !done && wanted.has(idKey(id)))
    .flatMap(({ ticks }) => ticks())
    .sort((a, b) => a.start - b.start);
  const pieces = edits.map((edit, index) => text.slice(edits[index - 1]?.end ?? 0, edit.start) + edit.text);
  return pieces.join('') + text.slice(edits.at(-1)?.end ?? 0);
}

function read(part: string | Part, text: string): List {
  const { path, tag, folder }: Part = typeof part === 'string' ? { path: part } : part;
  checkSize(path, text.length);
  if (text.includes('\0')) throw unreadable(path, undefined, 'not UTF-8 text. Save it as UTF-8.');
  const list = readList(path, text, tag);
  checkLimit(path, 'items', list.entries.length);
  // Ids are given out first, so that withdrawing an item renames no other.
  const entries = withUniqueIds(list.entries)
    .filter(({ withdrawn }) => !withdrawn)
    .map((entry) => (folder ? { ...entry, id: `${folder}/${entry.id}` } : entry));
  const count = list.entries.length - entries.length;
  const withdrawn = count > 0 ? [`${plural(count, 'item')} cancelled, deferred or struck through`] : [];
  return { ...list, entries, leftOut: [...withdrawn, ...(list.leftOut ?? [])] };
}

/** Real lists repeat numbers and titles. The second `T004` becomes `T004-2`. */
function withUniqueIds(entries: Entry[]): Entry[] {
  const typed = entries.map((entry) => ({ ...entry, id: oneLine(entry.id) || 'item' }));
  const taken = new Set(typed.map(({ id }) => idKey(id)));
  const counts = new Map<string, number>();
  return typed.map((entry) => {
    const key = idKey(entry.id);
    let count = (counts.get(key) ?? 0) + 1;
    while (count > 1 && taken.has(`${key}-${count}`)) count++;
    counts.set(key, count);
    return count === 1 ? entry : { ...entry, id: `${entry.id}-${count}` };
  });
}
