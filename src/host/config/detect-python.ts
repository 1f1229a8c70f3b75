import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { shellQuote } from '../text/text.ts';
import { leavingNo, type Project, readManifest, type Toolchain } from './project.ts';

const PYTHON_SIGN = /^(pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|requirements.*\.txt|.*\.py)$/;
const DEVELOPMENT = /^(dev|develop|tests?|testing|lint)$/;
const REQUIREMENTS = /^((dev|tests?)[-_])?requirements([-_./](dev|tests?|testing|base))?\.txt$/;
const SAMPLED_TESTS = 50;

const list = z.array(z.unknown()).transform((items) => items.filter((item) => typeof item === 'string'));
const groups = z.record(z.string(), list).optional();
const table = z.record(z.string(), z.unknown()).optional();
const pyprojectSchema = z
  .object({
    project: z.object({ dependencies: list.optional(), 'optional-dependencies': groups }).optional(),
    'dependency-groups': groups,
    tool: z
      .object({
        pytest: table,
        uv: z.object({ 'dev-dependencies': list.optional(), workspace: table }).optional(),
        poetry: z
          .object({
            dependencies: table,
            'dev-dependencies': table,
            group: z.record(z.string(), z.object({ dependencies: table })).optional(),
          })
          .optional(),
      })
      .optional(),
  })
  .catch({});

type Pyproject = z.output<typeof pyprojectSchema>;

/** What the project says must be installed to run its tests. */
interface Needs {
  /** Lines such as `requests>=2`, from every source. */
  all: string[];
  files: string[];
  extras: string[];
  groups: [name: string, requirements: string[]][];
  /** Only installing the project itself brings in its dependencies. */
  installsItself: boolean;
}

function needsOf(project: Project, { project: declared, tool, 'dependency-groups': named }: Pyproject): Needs {
  const forDevelopment = (all: Record<string, string[]> = {}): [string, string[]][] =>
    Object.entries(all).filter(([name]) => DEVELOPMENT.test(name));
  const [extras, groups] = [forDevelopment(declared?.['optional-dependencies']), forDevelopment(named)];
  const linesOf = (file: string): string[] => project.read(file).match(/^[^\s#][^#\r\n]*/gm) ?? [];
  const files = project
    .list('*requirements*.txt')
    .filter((file) => REQUIREMENTS.test(file) && linesOf(file).length > 0);
  const poetry = [tool?.poetry, ...Object.values(tool?.poetry?.group ?? {})].flatMap((group) =>
    Object.keys({ ...group?.dependencies }),
  );
  const legacy = /install_requires(?!\s*=\s*\[\s*\])/.test(project.read('setup.py') + project.read('setup.cfg'));
  const own = [...(declared?.dependencies ?? []), ...(legacy ? ['install_requires'] : [])];
  const all = [
    ...own,
    ...[...extras, ...groups].flatMap(([, requirements]) => requirements),
    ...files.flatMap(linesOf),
    ...[...poetry, ...Object.keys({ ...tool?.poetry?.['dev-dependencies'] })].filter((name) => name !== 'python'),
    ...(tool?.uv?.['dev-dependencies'] ?? []),
    ...(tool?.uv?.workspace ? ['workspace'] : []),
  ];
  return { all, files, extras: extras.map(([name]) => name), groups, installsItself: own.length + extras.length > 0 };
}

function isPackage(requirement: string, name: string): boolean {
  return /^[\w.-]+/.exec(requirement)?.[0].toLowerCase() === name;
}

function pipSetup(needs: Needs, addPytest: boolean): string {
  // With nothing but pytest to install, the machine's own copy will do, and no network is needed.
  const onlyPytest = needs.all.every((requirement) => isPackage(requirement, 'pytest'));
  const itself = needs.extras.length > 0 ? `.[${needs.extras.join(',')}]` : '.';
  const wanted = [
    ...needs.files.flatMap((file) => ['-r', file]),
    ...(needs.installsItself ? (onlyPytest ? needs.all : ['-e', itself]) : []),
    ...needs.groups.flatMap(([, requirements]) => requirements),
    ...(addPytest ? ['pytest'] : []),
  ];
  return [
    `python3 -m venv${onlyPytest ? ' --system-site-packages' : ''} .venv`,
    "echo '*' > .venv/.gitignore",
    `.venv/bin/python -m pip install -q ${wanted.map(shellQuote).join(' ')}`,
  ].join(' && ');
}

function setupWith(manager: string, project: Project, { tool }: Pyproject, needs: Needs, addPytest: boolean): string {
  const extras = needs.extras.map((name) => ` --extra${manager === 'poetry' ? 's' : ''} ${name}`).join('');
  if (manager === 'pip') return pipSetup(needs, addPytest);
  if (manager === 'uv') {
    const others = needs.groups.filter(([name]) => name !== 'dev').map(([name]) => ` --group ${name}`);
    const sync = `uv sync${tool?.uv?.workspace ? ' --all-packages' : ''}${extras}${others.join('')}`;
    const install = project.tracks('uv.lock') ? `${sync} --locked` : leavingNo('uv.lock', sync);
    return addPytest ? `${install} && uv pip install pytest` : install;
  }
  // Poetry would otherwise install into an active environment, or one outside the checkout.
  const poetry = `env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install -n${extras}`;
  const install = project.tracks('poetry.lock') ? poetry : leavingNo('poetry.lock', poetry);
  return addPytest ? `${install} && .venv/bin/python -m pip install -q pytest` : install;
}

/** The module or script that runs the tests, with its arguments. */
function runnerOf(project: Project, pytestIsNamed: boolean): string | undefined {
  if (pytestIsNamed || project.has('pytest.ini')) return '-m pytest';
  if (/^\[(tool:)?pytest\]/m.test(`${project.read('setup.cfg')}\n${project.read('tox.ini')}`)) return '-m pytest';
  if (project.has('manage.py')) return 'manage.py test';
  const files = project.list('*.py').filter((file) => !/(^|\/)(fixtures|testdata|examples|vendor)\//.test(file));
  const tests = files.filter((file) => /(^|\/)(test_[^/]*|tests|[^/]*_test)\.py$/.test(file));
  if (tests.length === 0) return undefined;
  const sources = tests.slice(0, SAMPLED_TESTS).map(project.read);
  const usesPytest = sources.some((source) => /^(import pytest|from pytest|(async )?def test_)/m.test(source));
  if (usesPytest || !sources.some((source) => /unittest|TestCase/.test(source))) return '-m pytest';
  // Discovery enters packages only, and finds `test*.py` only, unless it is told otherwise.
  const [top = '.'] = tests.map((file) => posix.dirname(file)).sort((a, b) => a.length - b.length);
  const importable = top === '.' || files.includes(`${top.split('/')[0]}/__init__.py`);
  const pattern = tests.some((file) => file.endsWith('_test.py')) ? " -p '*test*.py'" : '';
  return `-m unittest discover${importable ? '' : ` -s ${shellQuote(top)}`}${pattern}`;
}

export function detectPython(project: Project, ownSetup: boolean): Toolchain | undefined {
  const evident = project.names.some((name) => PYTHON_SIGN.test(name));
  const otherLanguage = ['package.json', 'Cargo.toml', 'go.mod'].some(project.has);
  if (otherLanguage && !evident) return undefined;
  const pyproject = pyprojectSchema.parse(readManifest(project, 'pyproject.toml', parseToml));
  const needs = needsOf(project, pyproject);
  const declares = (name: string): boolean => needs.all.some((requirement) => isPackage(requirement, name));
  const runner = runnerOf(project, declares('pytest') || !!pyproject.tool?.pytest || project.has('conftest.py'));
  if (!runner && !evident) return undefined;
  const managers = (['uv', 'poetry'] as const).filter((name) => project.has(`${name}.lock`) || pyproject.tool?.[name]);
  const manager = managers.find((name) => project.has(`${name}.lock`)) ?? managers[0] ?? 'pip';
  const addPytest = runner === '-m pytest' && !declares('pytest');
  const setup = needs.all.length > 0 ? setupWith(manager, project, pyproject, needs, addPytest) : undefined;
  const python = setup && !ownSetup ? '.venv/bin/python' : 'python3';
  const test = runner && `${project.has('src') ? 'PYTHONPATH=src ' : ''}${python} ${runner}`;
  const lint = declares('ruff') ? `${python} -m ruff check --no-fix .` : undefined;
  return { name: manager === 'pip' ? 'Python' : manager, setup, gates: { lint, test } };
}
