import { expect, test } from 'vitest';
import { dismissals, reviewResult } from '../../src/units/rules/review.ts';

test.each([
  ['**Result:** pass', 'pass'],
  ['Looks fine.\r\n\r\n## Result: PASSED.\r\n', 'pass'],
  ['No test failed, and nothing is blocked.\n**Result:** pass', 'pass'],
  ['Before the fix:\n```\nFAIL test/a.js\n```\n**Result:** pass', 'pass'],
  ['It exits with `FAILED` on bad input.\n**Result:** pass', 'pass'],
  ['A job now ends as FAILED when it times out.\n**Result:** pass', 'pass'],
  ['- M2: FAILS only on Windows\n**Result:** pass', 'pass'],
  ['**Result:** pass, except AC-1', 'mixed'],
  ['**Result:** pass (with reservations)', 'mixed'],
  ['**Result:** pass\n\n**Result:** needs work', 'mixed'],
  ['## A\n**Result:** pass\n## B\nNEEDS WORK', 'mixed'],
  ['**Result:** pass\n\nThe export NEEDS WORK before it ships.', 'mixed'],
  ['**Result:** pass\n**Verdict:** changes requested, see above', 'mixed'],
  ['- AC-2: not met\n**Result:** pass', 'mixed'],
  ['| AC-2 | exports dates | FAIL |\n**Result:** pass', 'mixed'],
  ['**Result:** pass\n**Result:** fail', 'fail'],
  ['All good.', undefined],
])('%j is %s', (text, result) => {
  expect(reviewResult(text)).toBe(result);
});

test('a dismissal needs an id and a reason', () => {
  const text = '- M1: the log text is free\r\n* **m2**: same value\n- `M3` — unreachable\n- M4:\n- M5: \nM6 is fine\n';
  expect(Object.fromEntries(dismissals(text))).toEqual({
    M1: 'the log text is free',
    M2: 'same value',
    M3: 'unreachable',
  });
});
