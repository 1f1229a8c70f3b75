import { oneLine } from '../../host/text/text.ts';

const tooLarge = (number: string): string => `${number} is too large to be kept exactly. Pass it as a string.`;

function isChanged(token: string): boolean {
  const value = Number(token);
  return !Number.isFinite(value) || (/^-?\d{16,}$/.test(token) && String(value) !== token);
}

/** Names a number in this valid JSON that would silently become another, such as a 64-bit id. */
export function numberFault(json: string): string | undefined {
  if (!/\d{16}|\de\+?\d{3}/i.test(json)) return undefined;
  // In two passes, because one pattern for a whole string overflows the stack on a long one.
  const withoutStrings = json.replace(/\\./g, '').replace(/"[^"]*"/g, '');
  const changed = withoutStrings.match(/-?\d[\d.e+-]*/gi)?.find(isChanged);
  return changed && tooLarge(`the number ${oneLine(changed, 60)}`);
}

/** The same for what YAML has already read, and perhaps rounded. */
export function roundingFault(value: unknown): string | undefined {
  if (typeof value === 'object' && value !== null) return Object.values(value).map(roundingFault).find(Boolean);
  const isRounded = typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(String(value));
  return isRounded ? tooLarge('a number here') : undefined;
}
