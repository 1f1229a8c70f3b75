import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addedSkipMarkers } from '../../../src/units/guard/skip-markers.ts';

const MARKERS = {
  'a.test.ts': [
    "it.skip('a', () => {});",
    "describe.only('b', () => {});",
    "test.concurrent.skip.each([1])('c', f);",
    "test.todo('d');",
    "it.fails('e', f);",
    "test.skipIf(true)('f', f);",
    "xit('g', f);",
    "fdescribe('h', f);",
    "it['skip']('i', f);",
    "test('j', { skip: true }, f);",
    "test('k', { timeout: 5, todo: 'later' }, f);",
    "test('l', (t) => { t.skip(); });",
    "it('m', function () { this.skip(); });",
    "it('n', ({ skip }) => { skip(); });",
    'const maybe = ready ? it : it.skip;',
    "dbTest.skip('o', async () => {});",
  ],
  'test_a.py': [
    '@pytest.mark.skip(reason="x")',
    '@pytest.mark.xfail',
    'pytestmark = pytest.mark.skipif(True, reason="x")',
    'pytest.skip("x")',
    '@unittest.skipUnless(False, "x")',
    '@expectedFailure',
    'self.skipTest("x")',
    'raise unittest.SkipTest',
    '__test__ = False',
  ],
  'a_test.go': ['t.Skip("x")', 'func f(tb testing.TB) { tb.SkipNow() }', 's.T().Skipf("x")'],
  'src/lib.rs': ['#[ignore]', '#[ignore = "slow"]', '#[cfg_attr(unix, ignore)]', '#[cfg(any())]'],
};
const HARMLESS = {
  'a.test.ts': [
    'list.skip(2); it.skip(2); query.skip(n).only("a"); fit(points);',
    "// it.skip('a')",
    "/* xit('a', f) */",
    'const text = "it.skip(\'a\')";',
    'const code = `${a ? `}` : "b"} test.only("a")`;',
    'const quote = /[\'"] it.skip/;',
    "test('p', { skip: false }, () => { page('a', { skip: 10, todo: true }); });",
    "test('skip: only', (t) => { t.fail(); });",
  ],
  'test_a.py': ['# @pytest.mark.skip', 'x = """\n@pytest.mark.skip\n"""', 'cursor.skip(2)', '@pytest.mark.skipper'],
  'a_test.go': ['// t.Skip()', 'x := `\nt.Skip()`', 'reader.Skip(2)', 't.Skipped()'],
  'src/lib.rs': ['// #[ignore]', 'let s = r#"#[ignore]"#;', 'items.iter().skip(2);', '#[should_panic]'],
};

test.each(Object.keys(MARKERS))('%s: finds each marker and nothing else', (path) => {
  const lines = fc.shuffledSubarray([...MARKERS[path], ...HARMLESS[path]]);
  const property = fc.property(lines, fc.constantFrom('\n', '\r\n', '\n  '), (chosen, separator) => {
    const markers = chosen.filter((line) => MARKERS[path].includes(line));
    expect(addedSkipMarkers(path, '', chosen.join(separator))).toEqual(markers);
    expect(addedSkipMarkers(path, chosen.join('\n'), `\n${chosen.join(separator)}`)).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['moved', "it.skip('a', f); it('b', f);", "it('b', f);\nit.skip('a', f);", 0],
  ['reformatted', "it.skipIf(os === 'x')('a', f)", 'it\n  .skipIf(os==="x")(\n  "a",\n  f,\n);', 0],
  ['renamed', "it.skip('a', f)", "it.skip('a, better said', f)", 0],
  ['passed to another test', "it.skip('a', f); it('b', f);", "it('a', f); it.skip('b', f);", 1],
  ['repeated', "it.skip('a', f);", "it.skip('a', f);\nit.skip('b', f);", 1],
  ['widened', "it.skipIf(onWindows)('a', f)", "it.skipIf(true)('a', f)", 1],
  ['switched on', "test('a', { skip: false }, f)", "test('a', {\n  skip: true,\n}, f)", 1],
])('a marker that was %s', (_, before, after, count) => {
  expect(addedSkipMarkers('a.test.js', before, after)).toHaveLength(count);
});

test.each([
  ['//go:build ignore', true],
  ['// +build integration', true],
  ['//go:build unix && (never || !go1.18)', true],
  ['//go:build !windows', false],
  ['//go:build (linux || darwin) && go1.20', false],
])('%s', (tag, excludes) => {
  expect(addedSkipMarkers('a_test.go', 'package a', `${tag}\n\npackage a`)).toEqual(excludes ? [tag] : []);
});
