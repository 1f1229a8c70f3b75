import type { TestResult } from '../results/index.ts';

/** A name without the file or module before it, and without line numbers, times and random ids. */
function gistOf({ name }: TestResult): string {
  const steady = name.replace(/\(line \d+\)|[\da-f]{8,}|\d{4,}/gi, '');
  return /^[\w./:]+(\[.*\])?$/s.test(steady) ? steady.replace(/^[\w./:]*[.:]/, '') : steady;
}

/**
 * Finds each earlier test among the later ones: by its id, or else as a test that is new there and has the same name,
 * or else as one that `isHeir` accepts. No later test stands for two.
 */
export function pairUp(
  earlier: TestResult[],
  later: TestResult[],
  isHeir?: (old: TestResult, heir: TestResult) => boolean,
): Map<string, TestResult> {
  const unclaimed = new Map(later.map((test) => [test.id, test]));
  const pairs = new Map<string, TestResult>();
  const claim = (find: (old: TestResult) => TestResult | undefined): void => {
    for (const old of earlier) {
      const heir = pairs.has(old.id) ? undefined : find(old);
      if (heir && unclaimed.delete(heir.id)) pairs.set(old.id, heir);
    }
  };
  claim(({ id }) => unclaimed.get(id));
  const byGist = Map.groupBy(unclaimed.values(), gistOf);
  claim((old) => byGist.get(gistOf(old))?.shift());
  if (isHeir) claim((old) => unclaimed.values().find((heir) => heir.status === old.status && isHeir(old, heir)));
  return pairs;
}
