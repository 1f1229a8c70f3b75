import { createHash } from 'node:crypto';
import { slugify } from '../../host/text.js';

export interface Labelled {
  id: string;
  title: string;
}

/** Splits `**T001**: Add it` into id and title. The first group of `pattern` is the id. */
export function splitLabel(text: string, pattern: RegExp): Labelled | undefined {
  const [whole, id] = pattern.exec(text) ?? [];
  if (!whole || !id) return undefined;
  const rest = text.slice(whole.length);
  const closed = /^[.:)\]]?[*_`]/.test(rest) || !whole.includes('**');
  const title = closed ? rest : rest.replace('**', '');
  return { id, title: title.replace(/^[.:)\]*_`]{0,6}\s*(?:[:—–-]\s+)?/, '') };
}

/** `2.1 Title`, `2. Title`; a bare `2 retries` is prose. A leading `*` is Kiro's mark for optional work. */
export function numbered(text: string): Labelled | undefined {
  const number =
    /^(?:\\?\* +)?[*_]{0,2}(\d{1,6}[a-z]?(?:\.\d{1,6}[a-z]?){1,8}|\d{1,6}[a-z]?(?=[.)]))(?=[.:)]?(?:[\s*_]|$))/;
  return splitLabel(text, number);
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 6);
}

/** The whole words of a slug that fit in `length`. */
export function shortSlug(text: string, length: number): string {
  const slug = slugify(text.slice(0, length * 8), length * 8);
  return slug.length <= length ? slug : slug.slice(0, length + 1).replace(/-[^-]*$|.$/, '');
}

/** An id from an item's own words, so that it holds when other items are added or moved. */
export function idFromTitle(title: string): string {
  const [line = ''] = title.split('\n', 1);
  const slug = shortSlug(line, 32);
  return /[a-z]/.test(slug) ? slug : `item-${shortHash(line.replace(/\s+/g, ' ').trim())}`;
}
