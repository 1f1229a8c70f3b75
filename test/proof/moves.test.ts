import { expect, test } from 'vitest';
import { forwarderFor, movesAlongWith } from '../../src/proof/suite/moves.ts';

const move = (text) => ({ oldPath: text.split(' ')[0], path: text.split(' ')[1] });

test.each([
  ['price/a.go internal/price/a.go', 'price/a_test.go internal/price/a_test.go', true],
  ['src/a.js packages/x/src/a.js', 'test/a.test.js packages/x/test/a.test.js', true],
  ['lib/a.js lib/b.js', 'test/a.test.js test/a.old.js', false],
  ['README.md docs/README.md', 'test/a.test.js test/old/a.test.js', false],
])('code that goes %s takes along a test that goes %s: %s', (code, tests, expected) => {
  expect(movesAlongWith([move(code)])(move(tests))).toBe(expected);
});

test("a moved TypeScript module is forwarded in the style of the project's imports", () => {
  const deeper = move('src/a.ts src/x/a.ts');
  expect(forwarderFor(deeper, "import { b } from '../units/b.js';")).toBe('export * from "./x/a.js";\n');
  expect(forwarderFor(deeper, "import b from '../units/b';\nexport default b;")).toBe(
    'export * from "./x/a";\nexport { default } from "./x/a";\n',
  );
  expect(forwarderFor(deeper, "import 'node:fs';")).toBeUndefined();
});
