import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import picomatch from 'picomatch';
import { itemsOf } from './detect/languages.ts';
import { STACKS } from './detect/stacks.ts';

const matchesManifest = picomatch(
  itemsOf('.gitmodules', ...STACKS.flatMap(({ marks, manifests }) => [marks, manifests])).map((glob) => `**/${glob}`),
  { dot: true, ignore: ['**/{node_modules,fixtures,__fixtures__,testdata}/**', 'docs/specs/**'] },
);

/** Whether `setup` must run again after a change to this file. */
export function isManifest(path: string): boolean {
  return matchesManifest(path);
}

/** A `src` that holds Python's packages, and is not itself one. */
function hasSrcLayout(dir: string): boolean {
  const has = (path: string): boolean => existsSync(join(dir, path));
  return has('src') && !has('src/__init__.py') && ['pyproject.toml', 'setup.py', 'setup.cfg'].some(has);
}

/**
 * What a command in checkout `dir` needs on top of the inherited environment. The operator's own virtual environment
 * usually holds an editable install of the operator's checkout, so tests run in it would judge the wrong code.
 */
export function activationEnv(dir: string): Record<string, string> {
  const venv = join(dir, '.venv');
  return {
    // Also before it exists: `setup` or a session may be about to make it.
    PATH: [join(venv, 'bin'), process.env.PATH].filter(Boolean).join(delimiter),
    ...(process.env.VIRTUAL_ENV || existsSync(venv) ? { VIRTUAL_ENV: venv } : {}),
    ...(process.env.UV_PROJECT_ENVIRONMENT ? { UV_PROJECT_ENVIRONMENT: venv } : {}),
    // Checks and sessions must import the checkout's code too, whether or not `setup` installed the project.
    ...(hasSrcLayout(dir) && {
      PYTHONPATH: [join(dir, 'src'), process.env.PYTHONPATH].filter(Boolean).join(delimiter),
    }),
    // Python trusts bytecode whose source has the same size and second, and trees are swapped faster than that.
    PYTHONDONTWRITEBYTECODE: '1',
  };
}
