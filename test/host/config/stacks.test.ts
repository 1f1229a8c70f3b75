import { expect, test } from 'vitest';
import { loadConfig } from '../../../src/host/config/config.ts';
import { scratchProject } from '../../support/project.ts';

const PYTEST = 'def test_a(): pass\n';
const VENV = '.venv/bin/python';
const CMAKE = { 'CMakeLists.txt': 'project(a C)\nenable_testing()\nadd_test(NAME a COMMAND a)\n', 'a.c': '' };
const CTEST = 'ctest --test-dir build --output-on-failure --no-tests=error';
const JEST = { 'package.json': { scripts: { test: 'jest' } } };
const has = (text) => expect.stringContaining(text);
const under = (dir, files) => Object.fromEntries(Object.entries(files).map(([path, text]) => [`${dir}/${path}`, text]));
const ci = (...steps) => ({
  '.github/workflows/ci.yml': {
    on: ['push'],
    jobs: { ci: { steps: steps.map((step) => (typeof step === 'string' ? { run: step } : step)) } },
  },
});

function detected(files) {
  const { setup, gates, gaps } = loadConfig(scratchProject(files).root);
  return { setup, build: undefined, lint: undefined, ...gates, gaps };
}

test.each([
  ['Maven', { 'pom.xml': '' }, { build: 'mvn -B -q compile', test: 'mvn -B test' }],
  [
    "Maven's modules, through the wrapper",
    { 'pom.xml': '<modules>', mvnw: '', 'core/pom.xml': '', ...ci('./mvnw verify') },
    { build: undefined, test: './mvnw -B verify' },
  ],
  [
    'Gradle',
    { 'build.gradle.kts': '', gradlew: '', 'app/build.gradle.kts': '' },
    { test: './gradlew --no-daemon test' },
  ],
  [
    'the one of Maven and Gradle that CI runs',
    { 'pom.xml': '', 'build.gradle': '', ...ci('gradle build') },
    { build: undefined, test: 'gradle --no-daemon check' },
  ],
  [
    'RSpec and RuboCop',
    { Gemfile: 'gem "rspec"\ngem "rubocop"', '.rubocop.yml': '', 'spec/a_spec.rb': '' },
    { setup: has('bundle install'), lint: 'bundle exec rubocop', test: 'bundle exec rspec' },
  ],
  ['Rake', { Rakefile: 'Rake::TestTask.new', 'test/test_a.rb': '' }, { setup: undefined, test: 'rake test' }],
  ['bare minitest', { 'lib/a.rb': '', 'test/a_test.rb': '' }, { test: has('ruby -Ilib -Itest') }],
  ['Rails', { Gemfile: '', 'bin/rails': '', 'test/models/a_test.rb': '' }, { test: 'bin/rails test' }],
  [
    'Rails whose CI runs only RSpec',
    {
      Gemfile: 'gem "rspec-rails"',
      'bin/rails': '',
      'test/a_test.rb': '',
      'spec/a_spec.rb': '',
      ...ci('bundle exec rspec'),
    },
    { test: 'bundle exec rspec' },
  ],
  ['a Gemfile for the web site', { ...JEST, Gemfile: 'gem "jekyll"' }, { setup: undefined, test: 'npm test' }],
  [
    'PHPUnit, with PHPStan behind a script',
    {
      'composer.json': {
        'require-dev': { 'phpunit/phpunit': '*', 'phpstan/phpstan': '*' },
        scripts: { stan: 'phpstan' },
      },
      'phpunit.xml.dist': '',
      ...ci('composer stan', 'vendor/bin/phpunit'),
    },
    { setup: has('composer install'), lint: has('vendor/bin/phpstan analyse'), test: 'vendor/bin/phpunit' },
  ],
  ['Pest', { 'composer.json': { 'require-dev': { 'pestphp/pest': '*' } } }, { test: 'vendor/bin/pest' }],
  ["Composer's script", { 'composer.json': { scripts: { test: 'phpunit' } } }, { test: has('composer test') }],
  [
    'a solution',
    { 'Shop.sln': 'Shop.Tests.csproj', 'Demo.sln': '', 'Shop.Tests/Shop.Tests.csproj': '' },
    { setup: 'dotnet restore Shop.sln', build: 'dotnet build Shop.sln', test: 'dotnet test Shop.sln' },
  ],
  [
    '.NET without a solution',
    { 'src/A.csproj': '', 'tests/B/B.csproj': '<PackageReference Include="xunit" />' },
    { test: 'dotnet test tests/B/B.csproj' },
  ],
  ['Elixir beside JavaScript', { ...JEST, 'mix.exs': '' }, { test: 'npm test && mix test' }],
  ['an umbrella', { 'mix.exs': 'apps_path: "apps"', 'apps/a/mix.exs': '' }, { test: 'mix test' }],
  [
    "Deno's task, with CI's checks",
    { 'deno.jsonc': '// tasks\n{"tasks": {"test": "deno test -R"}}', ...ci('deno fmt --check && deno lint') },
    { lint: 'deno fmt --check && deno lint', test: 'deno task test' },
  ],
  ['Deno without a task', { 'deno.json': { test: { include: ['a'] } }, 'a_test.ts': '' }, { test: 'deno test -A' }],
  [
    'CMake beside a demo',
    { ...CMAKE, Makefile: 'test:\n\t./demo\n' },
    { build: has('cmake --build build'), test: CTEST },
  ],
  [
    "CMake's tests, which are off by default",
    {
      ...CMAKE,
      'CMakeLists.txt': `option(A_BUILD_TESTS "" OFF)\noption(A_CUDA_TEST "" OFF)\n${CMAKE['CMakeLists.txt']}`,
    },
    { build: has('-B build -DA_BUILD_TESTS=ON &&') },
  ],
  [
    'CMake as a second way to build Swift',
    { 'CMakeLists.txt': CMAKE['CMakeLists.txt'], 'Package.swift': '' },
    { test: 'swift test' },
  ],
  [
    'just',
    { justfile: 'v := "1"\n\nlint:\n  sh -n a\n\n@test *args: lint\n  ./t {{args}}\n' },
    { lint: 'just lint', test: 'just test' },
  ],
  ['Task', { 'Taskfile.yml': { tasks: { test: { cmds: ['./t'] } } } }, { test: 'task test' }],
  [
    'a make target that CI runs',
    { 'go.mod': '', Makefile: 'GO ?= go\ntest:\n\t$(GO) test -race ./...\n', ...ci('make test') },
    { lint: 'go vet ./...', test: 'make test' },
  ],
  [
    'a make target that needs containers',
    { 'go.mod': '', Makefile: 'test:\n\tdocker run a\n', ...ci('make test') },
    { test: 'go test ./...' },
  ],
  [
    'a make target that leaves pytest out',
    { Makefile: 'test:\n\t./demo\n', 'test_a.py': PYTEST },
    { test: 'make test && python3 -m pytest' },
  ],
  ["CI's own script", { 'ci/test.sh': 'bats t', ...ci('bash ci/test.sh') }, { test: 'bash ci/test.sh' }],
  [
    'a tool known only through CI',
    { 'shard.yml': '', ...ci('crystal spec -v ${{ inputs.flags }}') },
    { test: 'crystal spec -v' },
  ],
  [
    "tox's dependencies",
    { 'tox.ini': '[testenv]\r\ndeps =\r\n  pytest\r\n  py27: mock\r\n  freezegun\r\ncommands = pytest {posargs}\r\n' },
    { setup: expect.stringMatching(/install -q pytest freezegun$/), test: `${VENV} -m pytest` },
  ],
  [
    "tox's script",
    { 'tox.ini': '[testenv]\ncommands = python runtests.py {posargs}\n', 'runtests.py': '' },
    { test: 'python3 runtests.py' },
  ],
  [
    "hatch's environment",
    { 'pyproject.toml': '[tool.hatch.envs.test]\ndependencies = ["pytest", "trio"]', 'tests/test_a.py': PYTEST },
    { setup: has('pytest trio'), test: `${VENV} -m pytest` },
  ],
  [
    'mypy from a script of CI, out of the group that has it',
    {
      'pyproject.toml': '[dependency-groups]\ntyping = ["mypy", "types-a"]\ndocs = ["sphinx"]',
      'uv.lock': '',
      'test_a.py': PYTEST,
      'scripts/check': '#!/bin/sh\nexport FILES="a tests"\n${PREFIX}mypy --strict $FILES\n',
      ...ci('uv run --group typing scripts/check'),
    },
    { setup: has('uv sync --group typing --locked'), lint: `${VENV} -m mypy --strict a tests` },
  ],
  [
    "pyright from GitLab's CI, but no checker that may fail",
    {
      'test_a.py': PYTEST,
      '.gitlab-ci.yml': { a: { script: ['python -m pyright a'] }, b: { script: 'mypy .', allow_failure: true } },
    },
    { lint: `${VENV} -m pyright a` },
  ],
  [
    'no checker from a release',
    {
      'test_a.py': PYTEST,
      '.github/workflows/r.yml': 'on: { push: { tags: [v*] } }\njobs: { r: { steps: [run: mypy a] } }',
    },
    { lint: undefined },
  ],
  [
    "all of pytest's tests, though CI names a benchmark",
    { 'tests/test_a.py': PYTEST, 'bench/test_b.py': PYTEST, ...ci('pytest bench/test_b.py') },
    { test: 'python3 -m pytest' },
  ],
  [
    'a Python project that reads its own metadata',
    {
      'pyproject.toml': '[project]\nname = "a"',
      'a/__init__.py': 'from importlib.metadata import version',
      'test_a.py': PYTEST,
    },
    { setup: has('install -q -e .'), test: `${VENV} -m pytest` },
  ],
  [
    'a Python project whose packages lie elsewhere',
    { 'setup.py': 'setup(package_dir={"": "lib"})', 'test_a.py': PYTEST },
    { setup: has('install -q -e .') },
  ],
  [
    "a uv workspace's members",
    {
      'pyproject.toml': '[tool.uv.workspace]\nmembers = ["api"]',
      'api/pyproject.toml': '',
      'api/tests/test_a.py': PYTEST,
    },
    { setup: has('--all-packages'), test: `(cd ./api && ../${VENV} -m pytest)` },
  ],
  [
    'apps in subfolders, without samples',
    {
      ...under('my web', JEST),
      ...under('examples/a', JEST),
      'api/requirements.txt': 'pytest',
      'api/test_a.py': PYTEST,
    },
    {
      setup: has('(cd ./api && python3 -m venv'),
      test: `(cd './my web' && npm test) && (cd ./api && ${VENV} -m pytest)`,
    },
  ],
  [
    "a Go module that the root's does not hold",
    { 'go.mod': '', 'sdk/go.mod': '', 'sdk/a_test.go': '', 'tools/go.mod': '' },
    { test: 'go test ./... && (cd ./sdk && go test ./...)' },
  ],
  [
    'a lint that rewrites behind a workspace filter',
    {
      'package.json': { scripts: { lint: 'pnpm --filter "./p/*" lint', test: 'jest' } },
      'pnpm-workspace.yaml': 'packages: [p/*]',
      'p/a/package.json': { scripts: { lint: 'biome check --write' } },
    },
    { lint: undefined },
  ],
  [
    'the type check and the test script that CI runs',
    {
      'package.json': { scripts: { lint: 'eslint', types: 'tsc --noEmit', 'js:test': 'jest' } },
      ...ci('npm run lint', 'npm run types', 'npm run js:test'),
    },
    { lint: 'npm run lint && npm run types', test: 'npm run js:test' },
  ],
  [
    "mypy from tox's list of environments",
    {
      'tox.ini': '[tox]\nenvlist = py312, types\n[testenv:types]\ncommands = mypy a\n',
      'test_a.py': PYTEST,
      ...ci('tox'),
    },
    { lint: `${VENV} -m mypy a` },
  ],
  [
    'the folders of a matrix',
    {
      ...{ ...under('a', JEST), ...under('b', JEST) },
      '.github/workflows/ci.yml': `on: pull_request
jobs: { ci: { strategy: { matrix: { app: [a, b] } }, steps: [{ run: npm test, working-directory: "\${{ matrix.app }}" }] } }`,
    },
    { test: '(cd ./a && npm test) && (cd ./b && npm test)' },
  ],
  [
    'a script of CI that gives the tests their variables',
    { 'test_a.py': PYTEST, 'test.sh': 'export WIDTH=300\npytest', ...ci('sh test.sh') },
    { test: 'sh test.sh' },
  ],
  [
    'the extras that CI installs',
    {
      'pyproject.toml': '[project.optional-dependencies]\nyaml = ["pyyaml"]\ngpu = ["torch"]',
      ...{ 'uv.lock': '', 'test_a.py': PYTEST, ...ci('uv sync --extra yaml') },
    },
    { setup: has('uv sync --extra yaml --locked') },
  ],
  [
    'without the crate that CI leaves out',
    { 'Cargo.toml': '[workspace]', 'Cargo.lock': '', ...ci('cargo test --workspace --exclude bare') },
    { test: 'cargo test --workspace --locked --exclude bare' },
  ],
  [
    'a make target of CI that builds, and tests something else',
    { 'go.mod': '', Makefile: 'test:\n\tgo build\n\t./smoke\n', ...ci('make test') },
    { test: 'make test && go test ./...' },
  ],
  [
    "a Python package that the root's pytest does not collect",
    {
      'pytest.ini': '[pytest]\ntestpaths = tests',
      'tests/test_a.py': PYTEST,
      'sdk/setup.py': '',
      'sdk/test_b.py': PYTEST,
    },
    { test: 'python3 -m pytest && (cd ./sdk && python3 -m pytest)' },
  ],
  [
    "only the set-up that the operator's gates use",
    {
      'cplat.yaml': 'gates: { test: cd a && mix test }',
      'a/mix.exs': '',
      'a/mix.lock': '',
      'b/requirements.txt': 'x',
      'b/test_b.py': PYTEST,
    },
    { setup: expect.stringMatching(/^\(cd \.\/a .*deps.get\)$/) },
  ],
  ['a workflow that does not parse', { ...JEST, '.github/workflows/ci.yml': 'a: [*b' }, { test: 'npm test' }],
])('%s', (_, files, expected) => {
  expect(detected(files)).toMatchObject({ ...expected, gaps: undefined });
});

test.each([
  [
    'an app that CI passes over',
    { ...JEST, ...under('old', JEST), ...ci('npm test') },
    'old/package.json has tests that CI does not seem to run, and no gate does.',
  ],
  [
    'a manifest that is not understood',
    { ...JEST, 'stats/Project.toml': '', 'stats/a.jl': '' },
    'stats/Project.toml: cplat found no test command for this Julia project.',
  ],
  [
    'tests with no manifest',
    { ...JEST, 'cli/a.bats': '', 'cli/b.bats': '' },
    'No gate runs cli/a.bats, or 1 other file like it.',
  ],
  [
    'a suite that only CI runs',
    { ...JEST, ...ci('npm test', { run: 'npx playwright test', 'working-directory': 'e2e' }) },
    'CI runs `playwright test` in e2e, and no gate does.',
  ],
])('names %s', (_, files, gap) => {
  expect(detected(files)).toMatchObject({ test: 'npm test', gaps: [gap] });
});

test('does not gate a project on the tests of its sideline', () => {
  const files = { ...JEST, 'a.test.js': '', 'Project.toml': '', 'src/a.jl': '', 'test/runtests.jl': '' };
  expect(() => detected(files)).toThrow(/Found no test command.*Project\.toml/s);
});
