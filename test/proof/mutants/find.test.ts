import { expect, test } from 'vitest';
import { mutantsOf } from '../../../src/proof/mutants/find.ts';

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
