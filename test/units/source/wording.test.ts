import { expect, test } from 'vitest';
import { wordingOf } from '../../../src/units/source/wording.ts';

const SPEC = 'Fees\r\n====\r\n* AC-1.1: *add* 2\r\n  cents to `a b`\r\n\r\n* AC-1.2: round\r\n\r\n[rate]: /old\r\n';

test.each([
  [SPEC, '# Fees\n\n- AC-1.1: _add_ 2 cents to `a b`\n- AC-1.2: round\n\n[rate]: /old\n'],
  ['|a|b|\n|-|-|\n|1|22|', '| a   | b   |\n| --- | --- |\n| 1   | 22  |\n'],
  ['{"tasks":[1,2]}', '{\n  "tasks": [1, 2]\n}\n'],
])('formatting leaves the wording as it was: %j', (before, after) => {
  expect(wordingOf(after)).toBe(wordingOf(before));
});

test.each([
  ['2', '-2'],
  ['`a b`', '`a  b`'],
  ['* AC-1.2: round', ''],
  ['* AC-1.2: round', '* ~~AC-1.2: round~~'],
  ['* AC-1.2: round', '<!-- * AC-1.2: round -->'],
  ['/old', '/new'],
])('changing %j to %j does not', (from, to) => {
  expect(wordingOf(SPEC.replace(from, to))).not.toBe(wordingOf(SPEC));
});
