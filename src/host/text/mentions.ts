/**
 * Whether `text` names the id, as typed (`AC-007.1`) or as an identifier must spell it (`test_ac_007_1`, `TestAC007_1`).
 * A longer id (`AC-007.10`, `AC-007.1.2`, `AC-007.1a`) is another id.
 */
export function mentions(text: string, id: string): boolean {
  const parts = id.match(/\p{L}+|\p{N}+/gu);
  if (!parts) return id !== '' && text.includes(id);
  const spelling = parts.map((part, index) => separator(parts[index - 1], part) + part).join('');
  for (const { 0: found, index } of text.matchAll(new RegExp(spelling, 'giu'))) {
    const before = text.slice(Math.max(0, index - 4), index);
    const after = text.slice(index + found.length, index + found.length + 2);
    if (startsWord(before, found) && endsWord(found, after)) return true;
  }
  return false;
}

function separator(previous: string | undefined, part: string): string {
  if (previous === undefined) return '';
  return /\d/.test(previous) && /\d/.test(part) ? '[._-]' : '[._‑-]?';
}

function startsWord(before: string, found: string): boolean {
  if (/^\d/.test(found)) return !/(?:[\p{L}\p{N}]|\d[._])$/u.test(before);
  const camelCase = /[a-z\d]$/.test(before) && /^[A-Z]/.test(found);
  return camelCase || !/[A-Za-z\d]$/.test(before);
}

function endsWord(found: string, after: string): boolean {
  // `AC-1_2` continues the number only where the id itself is spelled as an identifier.
  const deeper = /[-.]/.test(found) ? /^[.-]\d/ : /^[._]\d/;
  return !/^[a-z\d]/.test(after) && !deeper.test(after);
}
