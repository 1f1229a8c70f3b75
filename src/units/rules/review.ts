const RESULT = /^[^\w\n]*Result[^\w\n]+(\w.*)$/gim;
const AGAINST =
  'needs? (?:more )?(?:work|changes)|changes (?:requested|required|needed)|request changes|rejected|blocked|incomplete|not (?:ready|met|done|approved)|partial(?:ly)?(?: \\w+)?|fail(?:ed|s|ing)?';
/** As a line of its own, after a label, or in capitals. "No test failed" is none of these. */
const VERDICTS_AGAINST = [
  new RegExp(
    `^[^\\w\\n]*(?:(?:[\\w .-]*(?:verdict|status|result|conclusion|outcome|overall|decision|assessment)|AC-[\\w.-]+)\\W+)?(?:${AGAINST})[^\\w\\n]*$`,
    'im',
  ),
  new RegExp(`(?:verdict|conclusion|overall|decision)[*_ ]*:[^\\w\\n]*(?:${AGAINST})\\b`, 'i'),
  /\b(?:NEEDS? (?:WORK|CHANGES)|CHANGES (?:REQUESTED|REQUIRED)|NOT (?:READY|MET|APPROVED))\b|[:|—][*\s]*(?:FAIL(?:ED)?|REJECTED|BLOCKED)\b/,
];
const DISMISSAL = /^[ \t]*[-*+][ \t]*[*`]*(M\d+)[*`]*[ \t]*[:—–-][* \t]*([^\s*].*)$/gim;

/** One `fail` outweighs any number of `pass` lines. A pass with a reservation, or beside another verdict, is `mixed`. */
export function reviewResult(review: string): 'pass' | 'fail' | 'mixed' | undefined {
  const resultsIn = (text: string): string[] => Array.from(text.matchAll(RESULT), ([, words = '']) => words);
  if (resultsIn(review).some((words) => /^fail(ed)?\b/i.test(words))) return 'fail';
  // What it quotes from a test run, or says of a mutant, is no verdict.
  const prose = review.replace(/^(```|~~~)[\s\S]*?^\1|^.*\bM\d+\b.*$/gm, '');
  const results = resultsIn(prose).filter((words) =>
    /^(pass|partial|need|mostly|condition|unclear|incomplete|not\b)/i.test(words),
  );
  if (results.length === 0) return undefined;
  const isBare = results.every((words) => /^pass(ed)?[^\p{L}\p{N}?]*$/iu.test(words));
  return isBare && !VERDICTS_AGAINST.some((verdict) => verdict.test(prose.replace(/`[^`\n]*`/g, '')))
    ? 'pass'
    : 'mixed';
}

/** Mutant id → the review's reason why no test needs to kill it. */
export function dismissals(review: string): Map<string, string> {
  return new Map(review.matchAll(DISMISSAL).map(([, id = '', reason = '']) => [id.toUpperCase(), reason.trim()]));
}
