import { describe, expect, test } from 'vitest';
import { project, toolchain } from './support.ts';

const FIND = `for python in /usr/bin/python3 python3; do $python -c 'import pytest, sys; print(sys.executable)' && exit; done; exit 1`;
const python = (files, skip) => project(files, { path: [toolchain(FIND, 'apt-get install python3-pytest', skip)] });

const CART = `import unittest
class Cart(unittest.TestCase):
    def test_adds(self): pass
    def test_totals(self): self.assertEqual(1, 2)
    def test_refuses(self):
        with self.assertRaises(ValueError): pass
    def test_empties(self): None.items
    @unittest.skip("later")
    def test_ships(self): pass
`;
const TAX = 'import unittest\nclass Tax(unittest.TestCase):\n    def test_rounds(self): pass\n';

describe.for([
  ['python3 -m pytest', (_file, suite, name) => `${suite}::${name}`],
  ['python3 -m unittest', (file, suite, name) => `${file}.${suite}.${name}`],
] as const)('%s', ([command, nameOf]) => {
  const rounds = `test_tax.py: ${nameOf('test_tax', 'Tax', 'test_rounds')}: passed`;

  test('names each test behind make, and tells an assertion from a crash', async ({ skip }) => {
    const shop = python({ 'test_cart.py': CART, Makefile: `test:\n\tPYTHONPATH=src ${command}\n` }, skip);
    const { lines, exitCode } = await shop.run('make test');
    const expected = { adds: 'passed', empties: 'crash', refuses: 'assertion', ships: 'skipped', totals: 'assertion' };
    expect(lines).toEqual(
      Object.entries(expected).map(
        ([name, result]) => `test_cart.py: ${nameOf('test_cart', 'Cart', `test_${name}`)}: ${result}`,
      ),
    );
    expect(exitCode).not.toBe(0);
  });

  test('one import error fails the command, and hides no other test', async ({ skip }) => {
    const { lines, broken, exitCode } = await python({ 'test_cart.py': 'import gone', 'test_tax.py': TAX }, skip).run(
      command,
    );
    expect(lines).toEqual([rounds]);
    expect(broken).toEqual([{ file: 'test_cart.py', message: "ModuleNotFoundError: No module named 'gone'" }]);
    expect(exitCode).toBe(1);
  });

  test('an exit with 0 halfway is not a pass', async ({ skip }) => {
    const shop = python({ 'test_tax.py': `${TAX}    def test_z(self): __import__("os")._exit(0)\n` }, skip);
    expect(await shop.run(command)).toMatchObject({
      exitCode: 0,
      results: { kind: 'unreadable', message: expect.stringContaining('stops short') },
    });
  });

  test('runs only the files that matter', async ({ skip }) => {
    const shop = python({ 'test_cart.py': CART, 'test_tax.py': TAX }, skip);
    expect((await shop.run(command, { only: ['test_tax.py'] })).lines).toEqual([rounds]);
  });

  test('stops at the first failure', async ({ skip }) => {
    expect((await python({ 'test_cart.py': CART }, skip).run(command, { bail: true })).tests.length).toBeLessThan(3);
  });

  test('a failing subtest fails its test', async ({ skip }) => {
    const body = 'for n in 1, 2:\n            with self.subTest(n): self.assertEqual(n, 1)';
    const { tests } = await python({ 'test_tax.py': TAX.replace(' pass', `\n        ${body}`) }, skip).run(command);
    expect(tests).toMatchObject([{ status: 'failed', failure: 'assertion' }]);
  });
});

test('pytest: plain asserts, parameters and fixtures, with warnings as errors and a report of its own', async ({
  skip,
}) => {
  const tests = `import pytest
@pytest.fixture
def broken(): assert False
@pytest.mark.parametrize("n", [1, 2])
def test_one(n): assert n == 1
def test_raises():
    with pytest.raises(ValueError): pass
def test_fixture(broken): pass
@pytest.mark.xfail
def test_later(): assert False
`;
  const shop = python({ 'api/test_a.py': tests }, skip);
  const { lines, exitCode } = await shop.run('cd api; python3 -m pytest -W error --junitxml=own.xml; test -s own.xml');
  expect([exitCode, ...lines]).toEqual([
    0,
    'api/test_a.py: test_fixture: crash',
    'api/test_a.py: test_later: skipped',
    'api/test_a.py: test_one[1]: passed',
    'api/test_a.py: test_one[2]: assertion',
    'api/test_a.py: test_raises: assertion',
  ]);
});

test("a project's own PYTHONPATH and sitecustomize still work, with a Python that is not on the PATH", async ({
  skip,
}) => {
  const files = {
    'src/sitecustomize.py': 'import builtins; builtins.READY = 1',
    'test_a.py': 'def test_a(): assert READY',
  };
  const folder = toolchain(FIND, 'apt-get install python3-pytest', skip);
  const { lines } = await project(files).run(`PYTHONPATH=src ${folder}/python3 -m pytest`);
  expect(lines).toEqual(['test_a.py: test_a: passed']);
});
