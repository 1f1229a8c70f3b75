import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { changedGateDefinitions } from '../../src/proof/gate-changes/definitions.ts';

const json = (value) => JSON.stringify(value, null, 2);
const PROJECT = {
  'cplat.yaml': 'gates:\n  test: npm test\n',
  'package.json': json({
    version: '1.0.0',
    workspaces: ['packages/*'],
    scripts: {
      build: 'tsc -p tsconfig.json && node scripts/bundle.mjs',
      lint: 'run-s lint:*',
      'lint:js': 'eslint src scripts/release.mjs',
      test: 'npm run -s unit && sh scripts/e2e.sh',
      unit: 'cross-env A=1 vitest run',
      start: 'node index.js',
    },
    eslintConfig: { root: true },
    dependencies: { left: '1' },
  }),
  'packages/a/package.json': json({ name: 'a', scripts: { check: 'jest', dev: 'serve' } }),
  'examples/b/package.json': json({ scripts: { check: 'jest' } }),
  'scripts/e2e.sh': '#!/bin/sh\n# End to end.\n"$(dirname "$0")/inner.sh" > out.log\nnode index.js\n',
  'scripts/inner.sh': 'node --test test/e2e.js\n',
  'scripts/bundle.mjs': "build({ minify: 'yes' });\n",
  'scripts/release.mjs': 'release();',
  'index.js': 'serve();',
  'test/e2e.js': 'check();',
  'tsconfig.json': '{ "compilerOptions": { "strict": true, "types": [] }, "include": ["src"] }',
  'vite.config.ts': "export default { plugins: [], test: { include: ['src'] } };",
  '.npmrc': 'fund=false\n',
  Makefile: [
    'include tools/vars.mk',
    'VERSION = 1',
    '.PHONY: test docs',
    'test: unit',
    '\t@$(MAKE) -C sub check',
    'unit:',
    '\t$(PYTEST) tests',
    'docs:',
    '\tmkdocs $(VERSION)\n',
  ].join('\n'),
  'tools/vars.mk': 'FLAGS = -q\nPYTEST = uv run --with x python -m pytest $(FLAGS)\n',
  'sub/Makefile': 'check:\n\tcargo test\n',
  'pyproject.toml': '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n',
  'setup.cfg': '[metadata]\nname = a\n[tool:pytest]\ntestpaths = tests\n',
  'Cargo.toml': '[package]\nname = "a"\n[dependencies]\n',
};
const GATES = ['npm run build', 'npm run lint', 'npm test', 'npm run check --workspaces', 'make test'];

/** Each edit is a path, the text to find in it (none for a new file), and what replaces that. */
const ALTERING = [
  ['cplat.yaml', 'npm test', 'true'],
  ['package.json', 'npm run -s unit', 'true'],
  ['package.json', 'vitest run', 'vitest run none'],
  ['package.json', '"start"', '"preunit": "rm -r test", "start"'],
  ['package.json', 'eslint src', 'true src'],
  ['package.json', '"root": true', '"root": false'],
  ['package.json', 'packages/*', 'none/*'],
  ['packages/a/package.json', 'jest', 'true'],
  ['scripts/e2e.sh', '# End', 'exit 0 # End'],
  ['scripts/inner.sh', 'node', 'true'],
  ['scripts/bundle.mjs', 'build(', 'void ('],
  ['tsconfig.json', '"strict": true', '"strict": false'],
  ['tsconfig.json', '"src"', '"none"'],
  ['vite.config.ts', "'src'", "'none'"],
  ['vitest.config.ts', '', 'export default {}'],
  ['packages/a/jest.config.js', '', 'module.exports = {}'],
  ['.eslintignore', '', 'src'],
  ['.npmrc', '\n', '\nscript-shell = /bin/true\n'],
  ['Makefile', 'test: unit', 'test:'],
  ['Makefile', '\t$(PYTEST)', '\t-$(PYTEST)'],
  ['Makefile', 'include', 'SHELL := true\ninclude'],
  ['Makefile', 'include', '.IGNORE:\ninclude'],
  ['Makefile', '.PHONY: test', '.PHONY:'],
  ['GNUmakefile', '', 'test:\n'],
  ['tools/vars.mk', '-q', '--collect-only'],
  ['sub/Makefile', 'cargo test', 'true'],
  ['pyproject.toml', '"-q"', '"-k none"'],
  ['setup.cfg', '= tests', '= none'],
  ['pytest.ini', '', '[pytest]'],
  ['Cargo.toml', '[dependencies]', 'autotests = false\n[dependencies]'],
  ['Cargo.toml', '[dependencies]', '[lib]\ntest = false\n[dependencies]'],
  ['.cargo/config.toml', '', '[target.x]\nrunner = "true"'],
];
const HONEST = [
  ['cplat.yaml', 'gates', '# Ours.\ngates'],
  ['package.json', '1.0.0', '1.1.0'],
  ['package.json', '"left"', '"right": "2", "left"'],
  ['package.json', 'node index.js', 'node server.js'],
  ['package.json', '"packages/*"', '"packages/*", "apps/*"'],
  ['package.json', /\n/g, '\r\n '],
  ['packages/a/package.json', 'serve', 'vite'],
  ['packages/new/package.json', '', json({ scripts: { check: 'jest' }, jest: {} })],
  ['examples/b/package.json', 'jest', 'mocha'],
  ['scripts/e2e.sh', 'End to end', 'All of it'],
  ['scripts/bundle.mjs', "'yes' }", '"yes",\n} /* small */'],
  ['scripts/release.mjs', 'release', 'publish'],
  ['index.js', 'serve', 'listen'],
  ['test/e2e.js', 'check', 'checkMore'],
  ['tsconfig.json', '"types": []', '"types": ["node"], // Ours.\n'],
  ['tsconfig.json', '"src"', '"src", "test",'],
  ['vite.config.ts', 'plugins: []', 'plugins: [react()]'],
  ['.mocharc.json', '', '{ "spec": "x" }'],
  ['.npmrc', 'fund', 'save-exact=true\nfund'],
  ['Makefile', 'VERSION = 1', 'VERSION = 2 # Next.'],
  ['Makefile', 'mkdocs', 'sphinx'],
  ['Makefile', '.PHONY: test', 'clean:\n\trm -r out\n.PHONY: clean unit test'],
  ['pyproject.toml', '[]', '["requests"]'],
  ['setup.cfg', 'name = a', 'name = b'],
  ['Cargo.toml', '[dependencies]', '[[test]]\nname = "b"\n[[bench]]\nharness = false\n[dependencies]\nserde = "1"'],
];

function judge(edits, gates = GATES, before = PROJECT) {
  const sides = { before, after: { ...before } };
  for (const [path, from, to] of edits) sides.after[path] = (sides.after[path] ?? '').replace(from, () => to);
  const changed = [...new Set(edits.map(([path]) => path))];
  for (const path of changed) expect(sides.after[path]).not.toBe(before[path]);
  return changedGateDefinitions(gates, changed, async (side, path) => sides[side][path]);
}

test.each(ALTERING)('%s: %j to %j alters a gate', async (...edit) => {
  expect(await judge([edit])).toEqual([edit[0]]);
});

test.each(HONEST)('%s: %j to %j alters none', async (...edit) => {
  expect(await judge([edit])).toEqual([]);
});

test('honest edits neither raise nor hide anything', async () => {
  const property = fc.asyncProperty(fc.constantFrom(...ALTERING), fc.subarray(HONEST), async (edit, honest) => {
    expect(await judge([edit, ...honest.filter(([path]) => path !== edit[0])])).toEqual([edit[0]]);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ['pnpm -r run check', true],
  ['pnpm --filter a check', true],
  ['npm run check -w packages/a', true],
  ['yarn workspace a run check', true],
  ['npm --prefix packages/a run check', true],
  ['(cd ./packages/a && CI=true yarn check)', true],
  ['timeout 60 bash -c "cd packages/a; npm run check"', true],
  ['npx turbo run check', true],
  ['pnpm --filter other check', false],
  ['(cd packages/a); npm run check', false],
  ['echo "pnpm -r run check"', false],
])('%s reaches the package: %s', async (gate, reaches) => {
  expect(await judge([['packages/a/package.json', 'jest', 'true']], [gate])).toHaveLength(reaches ? 1 : 0);
});

test('a new package may bring its own settings', async () => {
  const edits = [
    ['packages/c/package.json', '', '{}'],
    ['packages/c/tsconfig.json', '', '{ "extends": "x" }'],
  ];
  expect(await judge(edits)).toEqual([]);
});

test('definitions that refer to themselves come to an end', async () => {
  const before = {
    'package.json': json({ scripts: { test: 'npm test && make' } }),
    Makefile: 'A = $(A) $(A) $(A) $(A)\nall: all\n\tnpm test; $(MAKE) -C . $(A); $(MAKE) -C sub\n',
  };
  expect(await judge([['Makefile', 'A =', 'A +=']], ['npm test'], before)).toEqual(['Makefile']);
});

test('ordinary changes need no file to be read', async () => {
  const read = vi.fn();
  const changed = ['src/run.ts', 'test/a.test.js', 'README.md', 'docs/specs/1/plan.md', 'package-lock.json', 'a.go'];
  expect(await changedGateDefinitions(GATES, changed, read)).toEqual([]);
  expect(read).not.toHaveBeenCalled();
});
