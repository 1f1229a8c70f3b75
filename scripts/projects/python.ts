import { execaSync } from 'execa';
import { write } from '../../test/support/shop.ts';
import type { Project } from '../checks.ts';

/** The interpreter itself, since a version manager's shim needs the real home folder. No package is downloaded. */
const machine = () => ({
  programs: execaSync`python3 -c ${'import os, sys; print(os.path.dirname(os.path.realpath(sys.executable)))'}`.stdout,
  env: { PIP_NO_INDEX: '1', PIP_DISABLE_PIP_VERSION_CHECK: '1' },
});

/** A src layout with pytest, which must be installed on this machine, and no .gitignore. */
export const python = (): Project => ({
  ...machine(),
  files: {
    'pyproject.toml':
      '[project]\nname = "slugs"\nversion = "1.0"\n\n[project.optional-dependencies]\ndev = ["pytest"]\n',
    'src/slugs/__init__.py': 'def words(text):\n    return text.split()\n',
    'tests/test_words.py': 'from slugs import words\n\n\ndef test_words():\n    assert words("a b") == ["a", "b"]\n',
  },
  wish: '`slug("A B")` is `a-b`.',
  check: 'python -m pytest tests/test_slug.py',
  redTests: write(
    'tests/test_slug.py',
    'from slugs import slug\n\n\ndef test_slug():\n    """AC-900.1"""\n    assert slug("A B") == "a-b"',
  ),
  task: `printf '\\n\\ndef slug(text):\\n    return "-".join(words(text.lower()))\\n' >> src/slugs/__init__.py
PYTHONPATH=src python -m pytest\n`,
  changes: ['src/slugs/__init__.py', 'tests/test_slug.py'],
});

const unittest = (name: string, title: string, call: string, expected: number) => `import unittest

import till


class Test(unittest.TestCase):
    def test_${name}(self):
        """${title}"""
        self.assertEqual(till.${call}, ${expected})`;

/** unittest, and a requirement that only a virtual environment holds. */
export const pythonRequirements = (): Project => ({
  ...machine(),
  files: {
    'requirements.txt': './vendor/rates-1.0-py3-none-any.whl\n',
    'vendor/rates.py': 'TAX = 20\n',
    'vendor/rates-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: rates\nVersion: 1.0\n',
    'vendor/rates-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'vendor/rates-1.0.dist-info/RECORD': '',
    'till.py': 'import rates\n\n\ndef tax(cents):\n    return cents * rates.TAX // 100\n',
    'tests/test_tax.py': unittest('tax', 'A fifth', 'tax(100)', 20),
  },
  prepare: (rig) =>
    rig.sh('cd vendor; python3 -m zipfile -c rates-1.0-py3-none-any.whl rates.py *-info; rm -r rates.py *-info'),
  wish: '`gross` adds the tax.',
  check: 'python -m unittest tests/test_gross.py',
  redTests: write('tests/test_gross.py', unittest('gross', 'AC-900.1', 'gross(100)', 120)),
  task: `printf '\\n\\ndef gross(cents):\\n    return cents + tax(cents)\\n' >> till.py
python -m unittest discover -s tests\n`,
  changes: ['tests/test_gross.py', 'till.py'],
});

/** Its package lies where only an install finds it, and reads its own version. Debian's wheels stand in for PyPI. */
export const pythonInstalled = (): Project => {
  const { programs, env } = machine();
  return {
    programs,
    env: { ...env, PIP_FIND_LINKS: '/usr/share/python-wheels' },
    files: {
      'pyproject.toml':
        '[project]\nname = "till"\nversion = "1.0"\n\n[tool.setuptools]\npackage-dir = { "" = "lib" }\n',
      'lib/till.py':
        'from importlib.metadata import version\n\nVERSION = version("till")\n\n\ndef tax(cents):\n    return cents // 5\n',
      'tests/test_tax.py': unittest('tax', 'A fifth', 'tax(100)', 20),
    },
    wish: '`gross` adds the tax.',
    check: 'python -m unittest tests/test_gross.py',
    redTests: write('tests/test_gross.py', unittest('gross', 'AC-900.1', 'gross(100)', 120)),
    task: `printf '\\n\\ndef gross(cents):\\n    return cents + tax(cents)\\n' >> lib/till.py\n`,
    changes: ['lib/till.py', 'tests/test_gross.py'],
  };
};
