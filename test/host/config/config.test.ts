import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { loadConfig } from '../../../src/host/config/config.ts';
import { activationEnv, isManifest } from '../../../src/host/config/manifests.ts';
import { scratchProject } from '../../support/project.ts';

const NODE = { 'package.json': { scripts: { lint: 'eslint .', test: 'node --test' }, dependencies: { a: '1' } } };
const load = (yaml) => loadConfig(scratchProject({ ...NODE, 'cplat.yaml': yaml }).root);

afterEach(() => vi.unstubAllEnvs());

test.each(['', '# soon\n', 'gates:\n  # test: x\nagent:\nbudget:\ncopy:\n'])('%j gives the defaults', (yaml) => {
  expect(load(yaml)).toStrictEqual({
    setup: 'npm install --no-save --no-audit --no-fund',
    gates: { lint: 'npm run lint', test: 'npm test' },
    detected: true,
    copy: [],
    review: true,
    land: 'merge',
    gateTimeoutMs: 1_800_000,
    ciTimeoutMs: 7_200_000,
    budget: {},
    agent: { idleTimeoutMs: 600_000, tools: [], mcp: false, sandbox: {} },
  });
});

test.each([
  ['setup: true\ngates: { test: true }', { setup: 'true', gates: { test: 'true' }, detected: false }],
  ['gates: {}', { gates: {}, detected: false, setup: expect.stringContaining('npm install') }],
  [
    '\uFEFFbase: 1.10\r\nland: PR\r\nreview: No\r\nnotify: off\r\n',
    { base: '1.10', land: 'pr', review: false, notify: false },
  ],
  ['copy: ./.env\ntests: [qa/**]\ngateTimeout: 1.5h', { copy: ['.env'], tests: ['qa/**'], gateTimeoutMs: 5_400_000 }],
  ['budget: { usd: 2.5, minutes: , sessions: 3 }', { budget: { usd: 2.5, sessions: 3 } }],
  ['setup:\u00a0npm\u00a0ci', { setup: 'npm ci' }],
  ['notify: ./notify.sh --loud', { notify: './notify.sh --loud' }],
])('reads %j', (yaml, expected) => {
  const config = load(yaml);
  expect(config).toEqual({ ...config, ...expected });
});

test.each([
  ['model: sonnet', { model: 'sonnet' }],
  ['model: { default: sonnet, plan: opus }', { model: { default: 'sonnet', plan: 'opus' } }],
  ['tools: "Grep, Bash(a,b)"', { tools: ['Grep', 'Bash(a,b)'] }],
  ['command: [my agent, --turns, 3, $(x)]', { command: "'my agent' --turns 3 '$(x)'" }],
  ['mcp: true, sandbox: yes, idleTimeout: 500ms', { mcp: true, sandbox: {}, idleTimeoutMs: 500 }],
  ['sandbox: off', { sandbox: false }],
  ['sandbox: { write: /srv/cache, env: [DB_PASSWORD] }', { sandbox: { write: ['/srv/cache'], env: ['DB_PASSWORD'] } }],
  ['mcp: package.json', { mcp: expect.stringMatching(/^\/.*\/package\.json$/) }],
])('reads agent: { %s }', (yaml, expected) => {
  expect(load(`agent: { ${yaml} }`).agent).toMatchObject(expected);
});

test.each(['setup: false', 'setup: ""'])('%s turns the detected set-up off', (yaml) => {
  expect(load(yaml)).not.toHaveProperty('setup');
});

test.each([
  ['base: main\ngate:\n  test: x', 'cplat.yaml:2: unknown key "gate". Did you mean "gates"?'],
  ['gates:\n  tests: x', 'Did you mean "test"?'],
  ['gates:\ntest: x', 'under "gates:"'],
  ['model: opus', 'Did you mean "model", indented under "agent:"?'],
  ['gates:\n  test:', 'cplat.yaml:2: gates.test: needs a command'],
  ['gates: { lint: false }', 'remove the line'],
  ['gates: npm test', 'gates: expected "key: value" pairs, found "npm test"'],
  ['gateTimeout: 600', 'Write it like 90s'],
  ['agent: { idleTimeout: 0s }', 'above zero'],
  ['budget: { usd: -1 }', 'budget.usd: must be more than 0'],
  ['budget: { sessions: 1.5 }', 'expected a whole number'],
  ['land: rebase', 'expected merge or pr'],
  ['base: --force', 'must not start with "-"'],
  ['copy:\n  - .env\n  - a/../../x', 'cplat.yaml:3: copy[1]: must name files inside the repository'],
  ['copy: /etc/hosts', 'inside the repository'],
  ['copy: [.git/config]', 'inside the repository'],
  ['tests: []', 'needs a glob'],
  ['agent:\n  mcp: gone.json', 'cplat.yaml:2: agent.mcp: there is no file'],
])('refuses %j', (yaml, message) => {
  expect(() => load(yaml)).toThrow(message);
});

test('a misnamed file is not passed over', () => {
  expect(() => loadConfig(scratchProject({ ...NODE, 'cplat.yml': '' }).root)).toThrow('mv cplat.yml cplat.yaml');
});

test('manifests are known at any depth', () => {
  const manifests = ['package.json', 'apps/web/package.json', 'uv.lock', 'requirements/dev.txt', 'go.sum', '.npmrc'];
  const others = ['src/package.ts', 'tsconfig.json', 'test/fixtures/a/package.json', 'docs/requirements.md'];
  expect([...manifests, ...others].filter(isManifest)).toEqual(manifests);
});

test("a checkout's virtual environment takes the place of the operator's", () => {
  vi.stubEnv('PATH', '/theirs/bin:/usr/bin');
  vi.stubEnv('VIRTUAL_ENV', undefined);
  const { root } = scratchProject({}, { '.venv/pyvenv.cfg': '' });
  expect(activationEnv(root)).toMatchObject({
    PATH: `${root}/.venv/bin:/theirs/bin:/usr/bin`,
    VIRTUAL_ENV: `${root}/.venv`,
  });
  expect(activationEnv(join(root, 'bare'))).not.toHaveProperty('VIRTUAL_ENV');
  vi.stubEnv('VIRTUAL_ENV', '/theirs');
  expect(activationEnv(join(root, 'bare')).VIRTUAL_ENV).toBe(`${root}/bare/.venv`);
});

test("a src layout puts the checkout's own packages first", () => {
  vi.stubEnv('PYTHONPATH', '/theirs');
  const { root } = scratchProject({ 'pyproject.toml': '', 'src/shop/__init__.py': '' });
  expect(activationEnv(root).PYTHONPATH).toBe(`${root}/src:/theirs`);
  for (const files of [{ 'pyproject.toml': '', 'src/__init__.py': '' }, { 'src/index.js': '' }]) {
    expect(activationEnv(scratchProject(files).root)).not.toHaveProperty('PYTHONPATH');
  }
});
