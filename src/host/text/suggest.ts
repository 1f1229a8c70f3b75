import leven from 'leven';

const plain = (word: string): string => word.toLowerCase().replace(/[-_\s]/g, '');

/** Letter case and word separators cost nothing; an abbreviation or a plural costs about as much as one typo. */
function distance(typed: string, candidate: string): number {
  const edits = leven(typed, candidate);
  if (edits <= 1) return edits;
  const sorted = (word: string): string => [...word].sort().join('');
  if (edits === 2 && sorted(typed) === sorted(candidate)) return 1;
  const [short = '', long = ''] = [typed, candidate].sort((a, b) => a.length - b.length);
  if (short.length >= 3 && (long.startsWith(short) || long.endsWith(short))) return 1.5;
  return edits <= long.length / 3 ? edits : Infinity;
}

/** The candidate that was most likely meant, or undefined when none is near. */
export function closest(typed: string, candidates: Iterable<string>): string | undefined {
  const word = plain(typed.slice(0, 200));
  let [best, least]: [string | undefined, number] = [undefined, Infinity];
  for (const candidate of candidates) {
    const cost = distance(word, plain(candidate));
    if (cost < least && cost < word.length) [best, least] = [candidate, cost];
  }
  return best;
}

/** ` Did you mean "x"?`, to follow a sentence; empty when no candidate is near. */
export function didYouMean(typed: string, candidates: Iterable<string>): string {
  const meant = closest(typed, candidates);
  return meant === undefined ? '' : ` Did you mean "${meant}"?`;
}
