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
