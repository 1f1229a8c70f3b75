import { expect, test } from 'vitest';
import { withoutCases } from '../../src/proof/syntax/cases.ts';

// What lies between « and » goes, and what lies between ‹ and › comes.
test.for([
  ['a.test.js', "describe('all', () => {\n«  it('gone', () => {\n    f(')');\n  });\n»  it('kept', () => {});\n});\n"],
  ['a.test.ts', "«test('gone', () => {});\r\n»// test('gone', () => {\r\n"],
  [
    'test_a.py',
    'class A(T):\n«    @slow\n    def test_gone(\n        self,\n    ):\n        a = """\nb\n"""\n\n        c()\n»‹    pass\n›\ndef test_kept(): pass\n',
  ],
  ['test_b.py', 'def test_kept(): pass\n«def test_gone():\n    assert 0\n»'],
  ['a_test.go', 'package a\n«func TestGone(t *testing.T) {\n\tf("}")\n}\n»func TestKept(t *testing.T) {}\n'],
  [
    'lib.rs',
    "fn other() {}\nmod tests {\n«    #[test]\n    #[should_panic]\n    fn gone() { f('}'); }\n»    #[test]\n    fn kept() {}\n}\n",
  ],
])('takes one case out of %s', async ([path, marked]) => {
  const [before, after] = [marked.replace(/[«»]|‹[^›]*›/g, ''), marked.replace(/[‹›]|«[^»]*»/g, '')];
  expect(await withoutCases(path, before, (name) => /gone/i.test(name))).toBe(after);
});
