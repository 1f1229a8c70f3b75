import { posix } from 'node:path';
import { shellQuote } from '../../../text/text.ts';
import { checksWith, type Folder, inCi, inFolder, inTurn, type Toolchain } from '../folder.ts';
import { pythonEnvs } from './python-envs.ts';
import { Needs } from './python-needs.ts';
import { managerOf, needsSetup, pythonSetup } from './python-setup.ts';

const SAMPLED_TESTS = 50;
const TEST_SCRIPT = /^(?:python[\d.]* |coverage run )?([\w./-]*(?:run_?|all_?)tests?\.py)\b/m;
const OTHER_LANGUAGE =
  /^(package\.json|Cargo\.toml|go\.mod|pom\.xml|build\.gradle.*|CMakeLists\.txt|composer\.json|Gemfile|mix\.exs)$/;
const PYTHON_SIGN = /^(pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|requirements.*\.txt|[^/]*\.py)$/;
/** Checkers that are gates where CI runs them, and with its arguments. */
const CHECKERS = [
  /^mypy\b/,
  /^(based)?pyright\b(?!.*--verifytypes)/,
  /^flake8\b/,
  /^ruff format .*--(check|diff)/,
  /^black .*--check/,
];

const TEST_FILE = /(^|\/)(test_[^/]*|tests|[^/]*_test)\.py$/;

const settingsOf = (folder: Folder): string =>
  ['pyproject.toml', 'setup.cfg', 'tox.ini', 'pytest.ini'].map(folder.read).join('\n');
const configuresPytest = (folder: Folder): boolean =>
  folder.has('pytest.ini') || /^\[(tool[:.])?pytest[\].]/m.test(settingsOf(folder));

/** Where CI keeps pytest to the folder `tests`, whatever else it would collect is no test. */
function pytestIn(folder: Folder): string {
  const dir = folder.ci?.map((line) => /^py\.?test\b.* (?:\.\/)?(tests?)\/?( |$)/.exec(line)?.[1]).find(Boolean);
  const kept = dir && folder.tracks(dir) && !inCi(folder, new RegExp(`^py\\.?test\\b(?!.* (\\./)?${dir}\\b)`));
  return kept && !settingsOf(folder).includes('testpaths') ? `-m pytest ${dir}` : '-m pytest';
}

/** The module or script that runs the tests, with its arguments. */
function runnerOf(folder: Folder, needs: Needs): string | undefined {
  const commands = pythonEnvs(folder).flatMap((env) => (env.name === 'default' ? env.commands : []));
  const tests = folder.find(TEST_FILE);
  const named = /^py\.?test\b|-m pytest/m.test(commands.join('\n')) || folder.has('conftest.py');
  const chosen = named || needs.has('pytest') || configuresPytest(folder);
  if (chosen && (folder.dir === '.' || tests.length > 0)) return pytestIn(folder);
  if (folder.has('manage.py')) return 'manage.py test';
  const sources = tests.slice(0, SAMPLED_TESTS).map(folder.read);
  const usesPytest = sources.some((source) => /^(import pytest|from pytest|(async )?def test_)/m.test(source));
  if (usesPytest || (tests.length > 0 && inCi(folder, /^(pytest|hatch test)\b/))) return pytestIn(folder);
  const [, script] = TEST_SCRIPT.exec([...commands, ...(folder.ci ?? [])].join('\n')) ?? [];
  if (script && folder.tracks(posix.normalize(script))) return script;
  if (tests.length === 0) return undefined;
  if (!sources.some((source) => /unittest|TestCase/.test(source))) return '-m pytest';
  // Discovery enters packages only, and finds `test*.py` only, unless it is told otherwise.
  const [top = '.'] = tests.map((file) => posix.dirname(file)).sort((a, b) => a.length - b.length);
  const importable = top === '.' || folder.tracks(`${top.split('/')[0]}/__init__.py`);
  const pattern = tests.some((file) => file.endsWith('_test.py')) ? " -p '*test*.py'" : '';
  return `-m unittest discover${importable ? '' : ` -s ${shellQuote(top)}`}${pattern}`;
}

/** The packages below that hold all the tests. Each has settings of its own, and is tested from its folder. */
function membersOf(folder: Folder): string[] {
  const packages = folder.find(/\/(pyproject\.toml|setup\.py|manage\.py)$/).map(posix.dirname);
  const owners = folder.find(TEST_FILE).map((test) => packages.find((dir) => test.startsWith(`${dir}/`)));
  const tested = owners.filter((dir) => dir !== undefined).filter((dir) => !/^tests?$/.test(dir));
  return tested.length === owners.length && !configuresPytest(folder) ? [...new Set(tested)] : [];
}

export function python(folder: Folder): Toolchain | undefined {
  // A Python script among another language's tests makes no Python project.
  if (folder.find(OTHER_LANGUAGE).length > 0 && folder.find(PYTHON_SIGN).length === 0 && !folder.has('pyproject.toml'))
    return undefined;
  const needs = new Needs(folder);
  const members = membersOf(folder);
  const shared = !!needs.pyproject.tool?.uv?.workspace;
  if (members.length > 0 && !shared) return { gates: {} };
  const runner = members.length > 0 ? '-m pytest' : runnerOf(folder, needs);
  const checkers = CHECKERS.flatMap(
    (pattern) => folder.ci?.find((line) => pattern.test(line) && !line.includes('$')) ?? [],
  );
  const ruff = needs.has('ruff') || checksWith(folder, /^ruff check/);
  const linters = [...(ruff ? ['ruff check --no-fix .'] : []), ...checkers];
  for (const linter of linters) needs.add(linter.split(' ')[0] ?? '');
  const installs = needsSetup(folder, needs);
  if (installs && runner?.startsWith('-m pytest')) needs.add('pytest');
  const setup = installs ? pythonSetup(folder, needs) : undefined;
  const python = setup && !folder.ownSetup ? '.venv/bin/python' : 'python3';
  const inMember = (dir: string): string | undefined =>
    inFolder(dir, `${python.replace(/^(?=\.venv)/, `${posix.relative(dir, '.')}/`)} ${runner}`);
  const test =
    inTurn(...members.map(inMember)) ?? (runner && `${folder.has('src') ? 'PYTHONPATH=src ' : ''}${python} ${runner}`);
  const lint = inTurn(...linters.map((linter) => `${python} -m ${linter}`));
  const collected = /^testpaths\b.*(\r?\n[ \t].*)*/m.exec(settingsOf(folder))?.[0];
  const covers = (dir: string): boolean =>
    !!test && (shared || !collected || collected.includes(dir.replace(/\/.*/, '')));
  return { name: managerOf(folder, needs), setup, gates: { lint, test }, covers };
}
