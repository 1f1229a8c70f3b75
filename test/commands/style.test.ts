import { expect, test } from 'vitest';
import { clip, wrap } from '../../src/commands/style.ts';

test.each([
  ['one two three', 13, 'one two three'],
  ['one two three', 9, 'one two …'],
  ['日本語のテキスト', 8, '日本語…'],
  ['👩‍💻👩‍💻👩‍💻', 6, '👩‍💻👩‍💻👩‍💻'],
  ['👩‍💻👩‍💻👩‍💻', 5, '👩‍💻👩‍💻…'],
])('%s is clipped to %i cells', (text, width, clipped) => expect(clip(text, width)).toBe(clipped));

test.each([
  ['  é é é é é', '  é é é é é'],
  ['one two three four\r\n\nfive', 'one two\n  three four\r\n\nfive'],
  ['a /one/very/long/path b', 'a\n  /one/very/\n  long/path\n  b'],
  ['    one two three', '    one two\n  three'],
  ['日本語のテキストです', '日本語のテ\n  キストです'],
])('%j is wrapped to 12 cells', (text, wrapped) => expect(wrap(text, 12, 2)).toBe(wrapped));
