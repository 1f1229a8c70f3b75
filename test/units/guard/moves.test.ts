import { expect, test } from 'vitest';
import { carryOn, forwarderFor, movesAlongWith } from '../../../src/units/guard/moves.ts';

const move = (text) => ({ oldPath: text.split(' ')[0], path: text.split(' ')[1] });

test.each([
  ['price/a.go internal/price/a.go', 'price/a_test.go internal/price/a_test.go', true],
  ['src/a.js packages/x/src/a.js', 'test/a.test.js packages/x/test/a.test.js', true],
  ['lib/a.js lib/b.js', 'test/a.test.js test/a.old.js', false],
  ['README.md docs/README.md', 'test/a.test.js test/old/a.test.js', false],
])('code that goes %s takes along a test that goes %s: %s', (code, tests, expected) => {
  expect(movesAlongWith([move(code)])(move(tests))).toBe(expected);
});

test('tests are carried on by files that have their names and their substance', () => {
  const file = (...lines) => ({ path: 'a.test.js', text: lines.join('\n') });
  const [a, b] = ["test('a', () => equal(price(250), 2.5));", "test('b', () => equal(price(0), 0));"];
  const unrelated = file("test('c', () => equal(fee(100) + fee(200) + fee(300) + fee(400), 1004));");
  expect(carryOn(file(a, b), [file(b.replaceAll("'", '"')), file(a)])).toBe(true);
  expect(carryOn(file(a, b), [file(a), unrelated])).toBe(false);
  expect(carryOn(file(a, b), [file(a, "test('b', () => {});"), unrelated])).toBe(false);
  expect(carryOn(file('run();'), [file('run();')])).toBe(false);
});

test("a moved TypeScript module is forwarded in the style of the project's imports", () => {
  const deeper = move('src/a.ts src/x/a.ts');
  expect(forwarderFor(deeper, "import { b } from '../b.js';")).toBe('export * from "./x/a.js";\n');
  expect(forwarderFor(deeper, "import b from '../b';\nexport default b;")).toBe(
    'export * from "./x/a";\nexport { default } from "./x/a";\n',
  );
  expect(forwarderFor(deeper, "import 'node:fs';")).toBeUndefined();
});
