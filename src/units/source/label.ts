import { createHash } from 'node:crypto';
import { slugify } from '../../host/text/text.ts';

export interface Labelled {
  id: string;
  title: string;
}

/** What people put before an id: emphasis, emoji, and tags such as `[P]` or `(US1)`. */
export const LEAD = String.raw`(?:[*_]{0,4}(?:\[[^\][]{1,24}\]|\([^()]{1,24}\)|[\p{So}\p{Extended_Pictographic}\uFE0F\u200D])(?:[*_]{0,2} )?){0,8}?`;

const STRUCK_WHOLE = /^~~[^~]+~~[\s.*_]*(?:$|[(—–-]|withdrawn|removed|dropped|cancell?ed|superseded)/i;

/** Only when nothing but a remark follows: in `~~5~~ 10 retries` the words were edited, not withdrawn. */
export function isStruck(text: string): boolean {
  return STRUCK_WHOLE.test(text);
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

// A leading `*` is Kiro's mark for optional work.
const BEFORE_NUMBER = String.raw`^(?:\\?\* +)?${LEAD}[*_]{0,2}`;
const PART = String.raw`\d{1,6}[a-z]?`;
const NUMBER = new RegExp(
  String.raw`${BEFORE_NUMBER}(${PART}(?:\.${PART}){1,8}|${PART}(?=[.)]))(?=[.:)]?(?:[\s*_]|$))`,
  'u',
);
const ANY_NUMBER = new RegExp(
  String.raw`${BEFORE_NUMBER}(?:Task )?(${PART}(?:\.(?:${PART}|[a-z](?= ))){0,8})(?:\\(?=\.)|[：、]|(?=[.:)\s]))`,
  'u',
);

/** `2.1 Title`, `2. Title`; a bare `2 retries` is prose. */
export function numbered(text: string): Labelled | undefined {
  return splitLabel(text, NUMBER);
}

/** Also `2 Title`, `2.Title` and `Task 2: Title`, for a place where a number is expected. */
export function looselyNumbered(text: string): Labelled | undefined {
  return splitLabel(text, ANY_NUMBER);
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
