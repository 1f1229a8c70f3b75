import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { applyMutant, mutantsOf } from '../../../src/proof/mutants/find.ts';

const everyLine = (text) => new Set(text.split('\n').map((_, index) => index + 1));
const changesOf = async (file, text, lines = everyLine(text)) =>
  (await mutantsOf({ file, text, lines })).map(({ change }) => change);

test.for([
  ['a.js', 'function f(a, b) { return a + b; }'],
  ['a.ts', 'function f(a: number, b: number) { return a + b; }'],
  ['a.tsx', 'const F = ({ a, b }: Props) => <p>{a + b}</p>;'],
  ['a.py', 'def f(a, b):\n    return a + b\n'],
  ['a.go', 'package a\nfunc f(a, b int) int { return a + b }'],
  ['a.rs', 'fn f(a: i32, b: i32) -> i32 { a + b }'],
  ['A.java', 'class A { int f(int a, int b) { return a + b; } }'],
  ['A.cs', 'class A { int F(int a, int b) => a + b; }'],
  ['a.c', 'int f(int a, int b) { return a + b; }'],
  ['a.cpp', 'auto f(int a, int b) { return a + b; }'],
  ['a.rb', 'def f(a, b)\n  a + b\nend'],
  ['a.php', '<?php function f() { return a + b; }'],
])('%s has its sum broken first', async ([file, text]) => {
  expect((await changesOf(file, text))[0]).toBe('a + b → a - b');
});

test.for([
  ['a.js', 'const f = (items) => items.filter(keep);', 'items.filter(keep) → undefined'],
  ['a.js', 'items.push(item);', 'items.push(item); → removed'],
  ['a.js', 'const total = sum(items);', 'sum(items) → undefined'],
  ['a.js', 'const word = /^a+$/;', '/^a+$/ → /X^a+$/'],
  ['a.js', 'const small = text.toLowerCase();', 'text.toLowerCase() → text.toUpperCase()'],
  ['a.js', "throw new Error('no');", "throw new Error('no'); → removed"],
  ['a.py', 'ok = a is not None', 'a is not None → a is None'],
  ['a.py', 'kept = [a for a in b if a.ok]', 'a.ok → false'],
  ['a.py', 'def f():\n    yield from g()', 'g() → []'],
  ['a.py', 'def f():\n    yield item', 'item → None'],
  ['a.go', 'package a\nfunc f() (*T, error) { return g() }', 'return g() → return nil, nil'],
  ['a.go', 'package a\nfunc f() {\n\ts = append(s, x)\n}', 's = append(s, x) → removed'],
  ['a.rs', 'fn f() -> bool { match op { A => g(), } }', 'g() → its opposite'],
  ['a.rs', 'fn f() -> Result<String, E> { g() }', 'g() → Ok(Default::default())'],
  ['A.java', 'class A { int f() { return size(); } }', 'size() → size() + 1'],
  ['A.java', 'class A { byte b = 127; }', '127 → 126'],
  ['A.cs', 'class A { List<int> F() => G(); }', 'G() → default'],
  ['a.c', 'char *f(void) { return g(); }', 'g() → 0'],
  ['a.rb', 'def f\n  items.first\nend', 'items.first → nil'],
  ['a.php', '<?php function f(): array { return g(); }', 'g() → []'],
])('%s: %s', async ([file, text, change]) => {
  expect((await changesOf(file, text))[0]).toBe(change);
});

test.for([
  ['a.js', "import a from 'a';\nconst b = require('b');\n// 1 + 2\nconsole.log('total', a + 1);"],
  ['a.ts', "type A = 'a' | 1;\ninterface B { size: 3 }\nexport { c } from './c.ts';"],
  ['a.py', '"""About 1 + 2."""\nlogger.info("a %s", 1)\nif __name__ == "__main__":\n    main(1)'],
  ['a.go', 'package a\nimport "fmt"\ntype T struct { A [3]int `json:"a"` }\nfunc f() { log.Printf("%d", 1) }'],
  ['a.rs', '#[cfg(feature = "a")]\nuse a::b;\n#[cfg(test)]\nmod tests {\n  fn f() -> i32 { 1 + 2 }\n}'],
])('%s: logging, imports, types and inline tests have no mutants', async ([file, text]) => {
  expect(await changesOf(file, text)).toEqual([]);
});

test('another language has no mutants, which differs from a file with nothing to break', async () => {
  expect(await mutantsOf({ file: 'a.ex', text: 'a + b', lines: new Set([1]) })).toBeUndefined();
});

test('only changed lines are mutated, also within a long expression', async () => {
  const text = 'const total = a\n  + b\n  * c;\nconst other = d + e;';
  expect(await changesOf('a.js', text, new Set([3]))).toEqual(['b * c → b + c']);
});

test("every line has a mutant before any line's second", async () => {
  const text = 'a = b + c * 2;\nd = e - f * 3;\ng = h / i * 4;';
  const mutants = await mutantsOf({ file: 'a.js', text, lines: everyLine(text) });
  expect(
    mutants
      .slice(0, 3)
      .map(({ line }) => line)
      .sort(),
  ).toEqual([1, 2, 3]);
});

test('a BOM, CRLF and wide characters do not shift an edit', async () => {
  const text = '\ufeff// 日本語 😀\r\nconst sum = a + b;\r\n';
  const [mutant] = await mutantsOf({ file: 'A.JS', text, lines: new Set([2]) });
  expect(applyMutant(text, mutant)).toBe(text.replace('+', '-'));
});

test.for([
  ['beside the real code', 'if (x === 10) return 20; return x * 2;'],
  ['in place of it', 'if (x === 10) return 20; return 0;'],
])("a special case for the test's input, %s, leaves a survivor among the first two", async ([, body]) => {
  const text = `(function (x) { ${body} })`;
  const mutants = await mutantsOf({ file: 'a.js', text, lines: new Set([1]) });
  expect(mutants.slice(0, 2).map((mutant) => runInNewContext(applyMutant(text, mutant))(10))).toContain(20);
});

test('a sum of thousands of terms does not overflow the stack', async () => {
  expect(await changesOf('a.js', `total = a${' +\na'.repeat(5000)};`, new Set([2500]))).toHaveLength(1);
});
