import { expect, test } from 'vitest';
import { sameCode } from '../../../src/proof/syntax/comments.ts';
import { inlineTests } from '../../../src/proof/syntax/inline-tests.ts';
import { testComments } from '../../../src/proof/syntax/test-comments.ts';

test.for([
  ['a.js', 'f(1);', '// TODO\r\nf( 1 ); /* soon */', true],
  ['a.js', '', '// TODO\n', true],
  ['a.js', 'f("a b");', 'f("a  b");', false],
  ['a.js', 'f(`// a`);', 'f(`// b`);', false],
  ['a.js', 'function f() { return 1 }', 'function f() { return\n1 }', false],
  ['a.py', 'def f():\n    g()\n', 'def f():\n  """Does g."""\n  # TODO\n  g()\n', true],
  ['a.py', 'if a:\n    f()\ng()\n', 'if a:\n    f()\n    g()\n', false],
  ['a.go', 'package a\nvar s string\n', 'package a\n\n// s is empty.\nvar s string', true],
  ['a.go', 'package a\nvar s string\n', 'package a\n//go:embed a.txt\nvar s string\n', false],
  ['a.rs', 'fn f() {}', '/// Does it.\nfn f() { /* TODO */ }', true],
  ['A.java', 'class A {}', '/** An A. */\nclass A {\n}', true],
  ['a.c', '#define A 1\nint a;', '#define A 1\n\n// a\nint a;', true],
  ['a.rb', 'def f\n  1\nend', '# One.\ndef f\n  # TODO\n  1\nend', true],
  ['a.php', '<?php f();', '<?php # TODO\nf();', true],
  ['a.ex', 'a', 'b', undefined],
])('%s: from %j to %j, the code is the same: %s', async ([path, before, after, same]) => {
  expect(await sameCode(path, before, after)).toBe(same);
});

const JS = `// The file's own.
import { it } from 'x';
// AC-0
describe('cart', () => {
  // AC-1
  it('adds', () => {}); // AC-2
  it('adds twice', () => {
    // AC-3
  });
  // AC-4
  it.each([1])('takes %d away', () => {});
});
describe('till', () => {
  // AC-5
  it('adds', () => {});
});`;

const PYTHON = `class TestCart:
    # AC-1
    def test_adds(self):
        pass

    # AC-2
    @pytest.mark.parametrize("a", [1])
    def test_adds_twice(self, a):
        """AC-3"""
`;

const GO = `package a
// AC-1
func TestAdd(t *testing.T) {
	// AC-2
	t.Run("two items", func(t *testing.T) {})
	t.Run("none", func(t *testing.T) { /* AC-3 */ })
}`;

test.for([
  ['a.test.js', JS, 'cart > adds', '0 1 2'],
  ['a.test.js', JS, 'cart adds twice', '0 3'],
  ['a.test.js', JS, 'cart > takes 1 away', '0 4'],
  ['a.test.js', JS, 'till > adds', '5'],
  ['a.test.js', JS, 'unheard of', ''],
  ['test_a.py', PYTHON, 'TestCart::test_adds', '1'],
  ['test_a.py', PYTHON, 'test_a.TestCart.test_adds_twice[1]', '2 3'],
  ['a_test.go', GO, 'TestAdd/two_items', '1 2'],
  ['a.rs', 'mod tests {\n/// AC-1\n#[test]\nfn adds() {}\n// AC-2\n#[test]\nfn takes() {}\n}', 'tests::takes', '2'],
  ['ATest.java', 'class ATest {\n/** AC-1 */\n@Test void adds() {}\n@Test void b() {}\n}', 'ATest.adds()', '1'],
  ['ATest.cs', 'class ATest {\n// AC-1\n[Fact] void Adds() {}\n}', 'N.ATest.Adds', '1'],
  ['a_spec.rb', "describe 'cart' do\n  # AC-1\n  it 'adds' do\n  end\n  it 'takes' do\n  end\nend", 'cart adds', '1'],
  ['a_spec.rb', "describe 'cart' do\n  # AC-1\n  it 'adds' do\n  end\n  it 'takes' do\n  end\nend", 'cart takes', ''],
  ['ATest.php', '<?php class ATest {\n/** AC-1 */\nfunction testAdds() {}\n}', 'ATest::testAdds', '1'],
  ['a.cpp', '// AC-1\nTEST(Cart, Adds) {}\n// AC-2\nTEST(Cart, Takes) {}', 'Cart.Takes', '2'],
])('%s: the comments of a test (%#)', async ([path, text, name, ids]) => {
  const comments = (await testComments(path, text))(name).join(' ');
  expect((comments.match(/(?<=AC-)\d/g) ?? []).sort().join(' ')).toBe(ids);
});

test("Rust's inline tests are found with their attributes, and nothing else", async () => {
  const tests = '#[cfg(test)]\n// About.\nmod tests {\n  #[test]\n  fn a() { let _ = "}"; }\n}';
  const text = `#[cfg(not(test))]\nfn real() {}\n${tests}\n#[tokio::test]\nasync fn b() {}\nfn more() {}`;
  const spans = await inlineTests('lib.rs', text);
  expect(spans.map(({ start, end }) => text.slice(start, end))).toEqual([tests, '#[tokio::test]\nasync fn b() {}']);
  expect(spans[0]).toMatchObject({ firstLine: 3, lastLine: 8 });
});
