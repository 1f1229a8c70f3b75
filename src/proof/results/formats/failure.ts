/**
 * Tells an assertion from a crash by the error's first line, as `Type: message`. Assertion libraries name their errors
 * so, or throw a plain Error that says what was expected.
 */
const ASSERTION =
  /^[\w.$\\]*(?:assert|comparison|expectation|mismatch|MultipleFailures|TestingLibrary|verification)[\w.$]*(?::|\s|$)|^(?:[\w.]*Error: )?(?:expect(?:ed)?\b|promise (?:resolved|rejected)|snapshot\b|property failed)|^Failed\b(?!: Timeout)/i;

export function failureOf(error: string): 'assertion' | 'crash' {
  return ASSERTION.test(error.trimStart().slice(0, 300)) ? 'assertion' : 'crash';
}
