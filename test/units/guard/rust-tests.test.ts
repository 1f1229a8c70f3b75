import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inlineTests, withInlineTests } from '../../../src/units/guard/rust-tests.ts';

const CODE = [
  'pub fn add(a: i32) -> i32 { a + 1 }',
  `fn pick<'a>(a: &'a str, b: [u8; 2]) -> &'a str { let _ = ('}', '\\'', '"', b'{', '🦀'); a }`,
  'const RAW: &str = r##"#[cfg(test)] mod x { "# "##;',
  'static TEXT: &str = "\\" #[test]\n fn x() {";',
  '/* /* #[test] */ fn x() { */',
  '// #[cfg(test)] {',
  '#[cfg(not(test))]\nfn real() {}',
  '#[cfg(any(test, feature = "x"))]\nfn both() {}',
  '#[cfg(feature = "test")]\nfn featured() {}',
  '#[derive(Debug)]\nstruct S { #[cfg(test)] seen: u8 }',
  'const P: S = S { a: 1 };',
  'macro_rules! m { () => { #[test] fn t() {} }; }',
];
const TESTS = [
  '#[cfg(test)]\nmod tests {\n  #[test]\n  fn a() { assert_eq!("}", r"\\"); }\n}',
  '#[cfg(test)]\nmod outside;',
  '#[cfg(all(unix, test))]\nuse std::{fs, io};',
  '#[cfg(test)]\npub(crate) const fn one() -> u8 { 1 }',
  '#[cfg(test)]\nconst Q: S = S { a: 2 };',
  '/// Documented.\n#[should_panic]\n#[test]\nfn bare() { panic!() }',
  '#[tokio::test(flavor = "multi_thread")]\nasync fn later() {}',
];

const file = fc.shuffledSubarray([...CODE, ...TESTS]);
const only = (items, kind) => items.filter((item) => kind.includes(item)).join('\n');
const squeezed = (text) => text.replace(/\s+/g, ' ').trim();

test('finds exactly the test items, wherever they stand', () => {
  const property = fc.property(file, (items) => {
    expect(inlineTests(items.join('\n'))).toBe(only(items, TESTS));
  });
  fc.assert(property, { seed: 1 });
});

test("a swap keeps one file's code and the other's tests", () => {
  const property = fc.property(file, file, (code, tests) => {
    const swapped = withInlineTests(code.join('\n'), tests.join('\n'));
    expect(inlineTests(swapped)).toBe(only(tests, TESTS));
    expect(squeezed(withInlineTests(swapped, ''))).toBe(squeezed(only(code, CODE)));
  });
  fc.assert(property, { seed: 2 });
});

test('any text, whole or torn, is unchanged by a swap with itself', () => {
  const property = fc.property(file, fc.nat(600), fc.nat(600), (items, from, length) => {
    const text = `mod m {\n${items.join('\n')}`.slice(from, from + length);
    expect(withInlineTests(text, text)).toBe(text);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test.each([
  ['mod a { fn f() {} }', 'pub mod a { #[test] fn t() {} }', 'mod a { fn f() {} #[test] fn t() {} }'],
  ['impl S { #[cfg(test)] fn new() {} }', 'impl S { #[cfg(test)] fn old() {} }', 'impl S { #[cfg(test)] fn old() {} }'],
  ['fn f() {}', 'mod gone { #[test] fn t() {} }', 'fn f() {} mod gone { #[test] fn t() {} }'],
  ['#![deny(warnings)] #[test] fn a() {}', '', '#![deny(warnings)]'],
  ['#![cfg(test)] fn new() {}', '#![cfg(test)] fn old() {}', '#![cfg(test)] fn old() {}'],
])('tests go back where they stood: %s', (code, tests, expected) => {
  expect(squeezed(withInlineTests(code, tests))).toBe(expected);
});
