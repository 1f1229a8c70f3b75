/** Reads a list in which `a → b` turns a into b, and `a ↔ b` also turns b into a. */
function swaps(list: string): ReadonlyMap<string, string> {
  const table = new Map<string, string>();
  for (const entry of list.split(/,\s+/)) {
    const [from = '', to = ''] = entry.split(/ [→↔] /);
    table.set(from, to);
    if (entry.includes('↔')) table.set(to, from);
  }
  return table;
}

/** Nothing becomes a division, which could crash on zero. */
export const ARITHMETIC = swaps(`+ ↔ -, * → +, / → *, // → *, % → *, ** → *, >> → *, >>> → *, & ↔ |, ^ → &,
  += ↔ -=, *= → +=, /= → *=, //= → *=, %= → *=, <<= ↔ >>=, &= ↔ |=, ^= → &=, .= → =, ++ ↔ --`);

export const OPPOSITES = swaps('== ↔ !=, === ↔ !==, < ↔ >=, > ↔ <=, is ↔ is not, in ↔ not in, =~ ↔ !~');

export const BOUNDARIES = swaps('< ↔ <=, > ↔ >=');

export const CONNECTIVES = swaps('&& ↔ ||, and ↔ or');

export const BOOLEANS = swaps('true ↔ false, True ↔ False, TRUE ↔ FALSE');

/** Functions of the standard libraries that have a twin with the same signature. */
export const TWINS =
  swaps(`min ↔ max, Min ↔ Max, floor ↔ ceil, Floor → Round, Ceil → Floor, Ceiling → Floor, round → floor,
  every ↔ some, any ↔ all, any? ↔ all?, anyMatch ↔ allMatch, select ↔ reject, is_some ↔ is_none, is_ok ↔ is_err,
  startsWith ↔ endsWith, startswith ↔ endswith, starts_with ↔ ends_with, StartsWith ↔ EndsWith, HasPrefix ↔ HasSuffix,
  start_with? ↔ end_with?, str_starts_with ↔ str_ends_with, TrimPrefix ↔ TrimSuffix, strip_prefix ↔ strip_suffix,
  toUpperCase ↔ toLowerCase, upper ↔ lower, to_uppercase ↔ to_lowercase, ToUpper ↔ ToLower, upcase ↔ downcase,
  strtoupper ↔ strtolower, toupper ↔ tolower, padStart ↔ padEnd, ljust ↔ rjust, trimStart ↔ trimEnd, lstrip ↔ rstrip,
  trim_start ↔ trim_end, TrimLeft ↔ TrimRight, ltrim ↔ rtrim, replaceAll → replace, sorted → list`);
