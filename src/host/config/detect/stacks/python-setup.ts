import { shellQuote } from '../../../text/text.ts';
import { type Folder, hidden, inTurn, leavingNo } from '../folder.ts';
import { isPackage, type Needs } from './python-needs.ts';

const PIP = '.venv/bin/python -m pip install -q';
const SAMPLED_SOURCES = 300;
/** Settings with which the code cannot be imported, or its commands run, from the checkout as it lies. */
const INSTALLED_BY_SETTINGS =
  /setuptools[-_]scm|hatch-vcs|ext[-_]modules|maturin|scikit[-_]build|mesonpy|entry[-_]points|^\[(project|tool\.poetry)\.scripts\]|^scripts *=|(package[-_]dir|where|from) *=(?!\W*(src|\.)\W)/m;
const READS_OWN_METADATA = /importlib[._]metadata|from importlib import .*metadata|pkg_resources/;

function isPackaged(folder: Folder): boolean {
  return folder.has('setup.py') || /^\[(project|build-system|tool\.poetry)\]/m.test(folder.read('pyproject.toml'));
}

function mustBeInstalled(folder: Folder): boolean {
  const settings = ['pyproject.toml', 'setup.py', 'setup.cfg'].map(folder.read).join('\n');
  const sources = folder.find(/\.py$/).sort((a, b) => a.length - b.length);
  const reads = (file: string): boolean => READS_OWN_METADATA.test(folder.read(file));
  return isPackaged(folder) && (INSTALLED_BY_SETTINGS.test(settings) || sources.slice(0, SAMPLED_SOURCES).some(reads));
}

const linesOf = (needs: Needs, ...kinds: Parameters<Needs['of']>): string[] => [
  ...new Set(needs.of(...kinds).flatMap(({ lines }) => lines)),
];
const options = (needs: Needs, kind: 'extra' | 'group', option: string): string =>
  needs
    .of(kind)
    .map(({ name }) => (kind === 'group' && name === 'dev' ? '' : ` ${option} ${shellQuote(name)}`))
    .join('');
const withLoose = (install: string, needs: Needs, pip = PIP): string | undefined =>
  inTurn(install, needs.of('loose').length > 0 && `${pip} ${linesOf(needs, 'loose').map(shellQuote).join(' ')}`);
const keepingLock = (folder: Folder, lockfile: string, install: string, locked = ''): string =>
  folder.tracks(lockfile) ? `${install}${locked}` : leavingNo(lockfile, install);

function pip(folder: Folder, needs: Needs): string | undefined {
  // With nothing but pytest to install, the machine's own copy will do, and no network is needed.
  const onlyPytest = needs.lines.every((line) => isPackage(line, 'pytest'));
  const extras = needs.of('extra').map(({ name }) => name);
  const itself = mustBeInstalled(folder) || (!onlyPytest && needs.of('own', 'extra').length > 0);
  const wanted = [
    ...needs.of('file').flatMap(({ name }) => ['-r', name]),
    // Editable, and into the checkout's own environment: each checkout then imports its own code.
    ...(itself
      ? ['-e', extras.length > 0 ? `.[${[...new Set(extras)].join(',')}]` : '.']
      : linesOf(needs, 'own', 'extra')),
    ...linesOf(needs, 'group', 'loose'),
  ];
  const venv = `python3 -m venv${onlyPytest ? ' --system-site-packages' : ''} .venv`;
  return wanted.length > 0 ? inTurn(venv, hidden('.venv'), `${PIP} ${wanted.map(shellQuote).join(' ')}`) : undefined;
}

/** Each installs into the checkout's own `.venv`. */
const MANAGERS = {
  uv(folder: Folder, needs: Needs) {
    const packages = needs.pyproject.tool?.uv?.workspace ? ' --all-packages' : '';
    const sync = `uv sync${packages}${options(needs, 'extra', '--extra')}${options(needs, 'group', '--group')}`;
    return withLoose(keepingLock(folder, 'uv.lock', sync, ' --locked'), needs, 'uv pip install');
  },
  poetry(folder: Folder, needs: Needs) {
    // Poetry would otherwise install into an active environment, or one outside the checkout.
    const install = `env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install -n${options(needs, 'extra', '--extras')}`;
    return withLoose(keepingLock(folder, 'poetry.lock', install), needs);
  },
  pipenv(folder: Folder, needs: Needs) {
    const install = `env -u VIRTUAL_ENV PIPENV_VENV_IN_PROJECT=1 pipenv ${folder.tracks('Pipfile.lock') ? 'sync' : 'install --skip-lock'} --dev`;
    return withLoose(install, needs);
  },
};

export function managerOf(folder: Folder, { pyproject }: Needs): keyof typeof MANAGERS | undefined {
  const names = ['uv', 'poetry'] as const;
  const locked = names.find((name) => folder.has(`${name}.lock`));
  return locked ?? names.find((name) => pyproject.tool?.[name]) ?? (folder.has('Pipfile') ? 'pipenv' : undefined);
}

export function pythonSetup(folder: Folder, needs: Needs): string | undefined {
  const manager = managerOf(folder, needs);
  return manager ? MANAGERS[manager](folder, needs) : pip(folder, needs);
}

export function needsSetup(folder: Folder, needs: Needs): boolean {
  return needs.lines.length > 0 || mustBeInstalled(folder);
}
