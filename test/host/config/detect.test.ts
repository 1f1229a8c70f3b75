import { execSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { loadConfig } from '../../../src/host/config/config.ts';
import { scratchProject } from '../../support/project.ts';

const PLACEHOLDER = 'echo "Error: no test specified" && exit 1';
const UNITTEST = 'import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n';
const PYTEST = 'def test_a(): pass\n';
const scripts = (all, rest = {}) => ({ 'package.json': { scripts: all, ...rest } });
const withDependency = (rest = {}) => scripts({ test: 'jest' }, { devDependencies: { jest: '1' }, ...rest });
const pyproject = (body) => ({ 'pyproject.toml': `[project]\nname = "a"\n${body}`, 'tests/test_a.py': PYTEST });

function detected(tracked, untracked = {}) {
  const { setup, gates } = loadConfig(scratchProject(tracked, untracked).root);
  return { setup, ...gates };
}

test.each([
  [
    'nothing to install',
    scripts({ build: 'tsc', lint: 'eslint .', test: 'node --test' }),
    { build: 'npm run build', lint: 'npm run lint', test: 'npm test' },
  ],
  ['npm', { ...withDependency(), 'package-lock.json': {} }, { setup: 'npm ci --no-audit --no-fund', test: 'npm test' }],
  [
    'pnpm',
    { ...withDependency(), 'pnpm-lock.yaml': '' },
    { setup: 'pnpm install --frozen-lockfile', test: 'pnpm test' },
  ],
  ['yarn 1', { ...withDependency(), 'yarn.lock': '' }, { setup: 'yarn install --frozen-lockfile', test: 'yarn test' }],
  [
    'yarn 4',
    { ...withDependency({ packageManager: 'yarn@4.1.0' }), 'yarn.lock': '' },
    { setup: 'yarn install --immutable', test: 'yarn test' },
  ],
  ['bun', { ...withDependency(), 'bun.lock': '' }, { setup: 'bun install --frozen-lockfile', test: 'bun run test' }],
  ['a lint that rewrites', scripts({ lint: 'eslint --fix .', test: 'jest' }), { test: 'npm test' }],
  [
    'a watch with a twin',
    scripts({ test: 'npm run w', w: 'jest --watchAll', 'test:ci': 'jest' }),
    { test: 'npm run test:ci' },
  ],
  ['a lone watch', scripts({ build: 'tsc -w', test: 'jest --watch -i' }), { test: 'npx --no-install jest -i' }],
  ['a watch turned off', scripts({ test: 'jest --watchAll=false --watchman' }), { test: 'npm test' }],
  ['bare vitest', scripts({ test: 'vitest' }), { test: 'CI=true npm test' }],
  ['vitest run', scripts({ test: 'vitest run' }), { test: 'npm test' }],
  [
    'a pnpm workspace',
    {
      'pnpm-workspace.yaml': 'packages: [p/*]',
      'p/a/package.json': { scripts: { build: 'tsc', test: 'jest' } },
      'p/b/package.json': {},
    },
    { build: 'pnpm -r run build', test: 'pnpm -r run test' },
  ],
  [
    'an npm workspace, in dependency order and without placeholders',
    {
      ...scripts({ test: PLACEHOLDER }, { workspaces: ['p/*'] }),
      'p/a/package.json': { name: 'a', scripts: { build: 'tsc', test: 'jest' }, dependencies: { b: '*' } },
      'p/b/package.json': { name: 'b', scripts: { build: 'tsc', test: PLACEHOLDER } },
    },
    {
      setup: expect.stringContaining('npm install'),
      build: '(cd ./p/b && npm run build) && (cd ./p/a && npm run build)',
      test: '(cd ./p/a && npm test)',
    },
  ],
  [
    'a Cargo workspace',
    { 'Cargo.toml': '[workspace]', 'Cargo.lock': '' },
    { build: 'cargo build --workspace --locked', test: 'cargo test --workspace --locked' },
  ],
  [
    'Cargo with an ignored lockfile',
    { 'Cargo.toml': '', '.gitignore': 'Cargo.lock\n' },
    { build: 'cargo build', test: 'cargo test' },
  ],
  ['Go', { 'go.mod': '' }, { build: 'go build -o /dev/null ./...', lint: 'go vet ./...', test: 'go test ./...' }],
  ['unittest', { 'tests/test_a.py': UNITTEST }, { test: 'python3 -m unittest discover -s tests' }],
  [
    'unittest in a package',
    { 'tests/__init__.py': '', 'tests/test_a.py': UNITTEST },
    { test: 'python3 -m unittest discover' },
  ],
  [
    'a lone Python package',
    { 'shop/__init__.py': '', 'shop/test_a.py': UNITTEST },
    { test: 'python3 -m unittest discover' },
  ],
  [
    'pytest with nothing to install',
    { ...pyproject(''), 'src/a.py': '' },
    { test: 'PYTHONPATH=src python3 -m pytest' },
  ],
  [
    'pip',
    { 'requirements.txt': 'requests\n', 'test_a.py': PYTEST },
    {
      setup: expect.stringMatching(/^python3 -m venv .venv .* -r requirements.txt pytest$/),
      test: '.venv/bin/python -m pytest',
    },
  ],
  [
    'pip with extras',
    pyproject('optional-dependencies.test = ["pytest", "httpx"]'),
    { setup: expect.stringContaining("-e '.[test]'"), test: '.venv/bin/python -m pytest' },
  ],
  [
    'uv',
    { ...pyproject('[dependency-groups]\ndev = ["pytest>=8", "ruff"]'), 'uv.lock': '' },
    { setup: 'uv sync --locked', lint: expect.stringContaining('ruff check'), test: '.venv/bin/python -m pytest' },
  ],
  [
    'poetry',
    { ...pyproject('[tool.poetry.group.dev.dependencies]\npytest = "*"'), 'poetry.lock': '' },
    { setup: expect.stringMatching(/IN_PROJECT=true poetry install -n$/), test: '.venv/bin/python -m pytest' },
  ],
  [
    "the operator's own Python set-up",
    { 'requirements.txt': 'pytest', 'cplat.yaml': 'setup: make env' },
    { setup: 'make env', test: 'python3 -m pytest' },
  ],
  [
    'Make',
    { ...scripts({ test: PLACEHOLDER }), Makefile: 'lint := x\nbuild check: a\n\tcc\n' },
    { build: 'make build', test: 'make check' },
  ],
  ['a Makefile of many references', { Makefile: `${'$(a) '.repeat(60)}\ntest : x\n` }, { test: 'make test' }],
  ['Python behind Make', { Makefile: 'test:\n\tpytest -x\n', 'test_a.py': PYTEST }, { test: 'make test' }],
  ['two toolchains', { ...scripts({ test: 'jest' }), 'test_a.py': PYTEST }, { test: 'npm test && python3 -m pytest' }],
  ['Python for the docs only', { ...scripts({ test: 'jest' }), 'requirements.txt': 'mkdocs' }, { test: 'npm test' }],
])('%s', (_, files, expected) => {
  expect(detected(files)).toEqual(expected);
});

test('a lockfile that a fresh worktree would lack is not relied on', () => {
  expect(detected(withDependency(), { 'package-lock.json': '{}' }).setup).toMatch(/^npm install --no-save/);
});

test.each([
  ['tests with no runner', { 'a.test.js': '' }, '"gates: {}"'],
  ["npm's placeholder", { ...scripts({ build: 'tsc', test: PLACEHOLDER }), 'test/a.js': '' }, 'Found no test command'],
  [
    'a script that only watches',
    { ...scripts({ test: 'nodemon -x mocha' }), 'test/a.js': '' },
    'Found no test command',
  ],
  ['a broken package.json', { 'package.json': '{,}' }, /^package\.json: .*Mend the file/],
  ['a broken pyproject.toml', { 'pyproject.toml': 'a = 1\n[b' }, /^pyproject\.toml:2: /],
])('refuses %s', (_, files, message) => {
  expect(() => detected(files)).toThrow(message);
});

test('a workspace installs and tests offline, and leaves the checkout as it was', () => {
  const { root, git, env } = scratchProject({
    '.gitignore': 'node_modules\n',
    'package.json': { workspaces: ['p/*'] },
    'p/a/package.json': { name: 'a', scripts: { test: `node -p "require('b')"` }, dependencies: { b: '*' } },
    'p/b/package.json': { name: 'b', version: '1.0.0' },
    'p/b/index.js': 'module.exports = 6 * 7;',
  });
  const before = git('status', '--porcelain');
  const { setup, gates } = loadConfig(root);
  expect(execSync(`${setup} && ${gates.test}`, { cwd: root, env, encoding: 'utf8' })).toMatch(/^42$/m);
  expect(git('status', '--porcelain')).toBe(before);
});
