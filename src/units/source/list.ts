import { Refusal } from '../../host/errors.ts';
import { printable } from '../../host/text/text.ts';

export type Format =
  | 'spec'
  | 'spec-kit'
  | 'kiro'
  | 'openspec'
  | 'taskmaster'
  | 'ralph-prd'
  | 'beads'
  | 'ralphex'
  | 'superpowers'
  | 'checklist';

/** Replaces the characters from `start` up to `end` in the file's text. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

export interface Item {
  id: string;
  title: string;
  done: boolean;
}

export interface Entry extends Item {
  /** The edits that mark it done. A function, since reading does not need the positions. */
  ticks: () => Edit[];
  /** Cancelled, deferred or struck through, and so not run. */
  withdrawn?: boolean;
}

/** What a format's reader finds. Its ids may still repeat. */
export interface List {
  format: Format;
  title: string | undefined;
  entries: Entry[];
  /** What looks like open work, and is no item in this format. */
  leftOut?: string[];
}

/** Ids that differ only in letter case name the same item. */
export function idKey(id: string): string {
  return id.toLowerCase();
}

export function unreadable(path: string, line: number | undefined, problem: string): Refusal {
  return new Refusal(printable(`${path}${line ? `:${line}` : ''}: ${problem}`));
}

/** An id alone is not enough, since people renumber. Markup is ignored, since formatters change it. */
export function isSameItem(item: Item, other: Item | undefined): boolean {
  const wordsOf = ({ title }: Item): string => title.replace(/[^\p{L}\p{N}]+/gu, '');
  return item.id === other?.id && (item.title === other.title || wordsOf(item) === wordsOf(other));
}

/** The open items of `now` that `before` does not have. */
export function newItems(before: Item[], now: Item[]): Item[] {
  const known = new Map(before.map((item) => [item.id, item]));
  return now.filter((item) => !item.done && !isSameItem(item, known.get(item.id)));
}
