import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { PROJECT } from '../support/machine.ts';
import { commit, mark, PLAN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { append, edit, flagsIn, scripted, ship } from './scripted.ts';

const cache = mkdtempSync(join(tmpdir(), 'cplat-cache-'));
afterAll(() => rmSync(cache, { recursive: true, force: true }));

const rustTest = (name, body) => `#[cfg(test)]\nmod ${name} {\n    #[test]\n    fn ${name}() { ${body} }\n}`;

// In each, `fee` starts as a stub, and `price` has an older test.
const LANGUAGES = {
  'TypeScript, built before it is tested': {
    find: `echo "${join(PROJECT, 'node_modules/.bin/esbuild')}"`,
    files: {
      '.gitignore': 'dist\n',
      'src/shop.ts': 'export function price(): number { return 25 }\nexport function fee(): number { return 0 }\n',
      'src/price.test.ts': typeScriptTest('price', 'price', 25),
    },
    gates:
      'build: rm -rf dist; esbuild src/*.test.ts --bundle --platform=node --outdir=dist\n  test: for file in dist/*; do node $file || exit 1; done',
    checks: ['node dist/fee.test.js', 'node dist/tax.test.js'],
    red:
      write('src/fee.test.ts', typeScriptTest('AC-012.1', 'fee', 11)) +
      write('src/tax.test.ts', typeScriptTest('AC-012.2', 'price', 7)),
    code: 'src/shop.ts',
    feeTest: 'src/fee.test.ts',
    priceTest: 'src/price.test.ts',
    harmless: `git mv src/fee.test.ts src/fees.test.ts\n${edit(PLAN, 's/fee.test/fees.test/')}`,
    skip: ["test.todo('later');", ''],
  },
  Python: {
    find: 'python3 -c "import sys; print(sys.executable)"',
    install: 'apt-get install python3',
    files: {
      'pyproject.toml': '[project]\nname = "shop"\nversion = "1"\n',
      'shop.py': 'def price(): return 25\ndef fee(): return 0\n',
      'tests/__init__.py': '',
      'tests/test_price.py': pythonTest('price', 'price', 25),
    },
    gates: 'test: python3 -m unittest',
    checks: ['python3 -m unittest tests.test_fee', 'python3 -m unittest tests.test_tax'],
    red:
      write('tests/test_fee.py', pythonTest('ac_012_1', 'fee', 11)) +
      write('tests/test_tax.py', pythonTest('ac_012_2', 'tax', 7)),
    code: 'shop.py',
    feeTest: 'tests/test_fee.py',
    priceTest: 'tests/test_price.py',
    harmless: `git mv tests/test_fee.py tests/test_fees.py\n${edit(PLAN, 's/tests.test_fee/tests.test_fees/')}`,
    skip: ['@unittest.skip("later")', '\nclass Later(unittest.TestCase):\n    def test_later(self): pass'],
  },
  Go: {
    find: 'root=$(go env GOROOT); echo "$root/bin/go"',
    install: 'apt-get install golang-go',
    files: {
      'go.mod': 'module shop\n\ngo 1.19\n',
      'shop.go': 'package shop\n\nfunc price() int { return 25 }\nfunc fee() int { return 0 }\n',
      'price_test.go': goTest('Price', 'price', 25),
    },
    gates: 'build: go build ./...\n  test: go test -vet=off ./...',
    checks: ['go test -vet=off -run TestAC012_1 .', 'go test -vet=off -run TestAC012_2 .'],
    red: write('fee_test.go', goTest('AC012_1', 'fee', 11)) + write('tax_test.go', goTest('AC012_2', 'price', 7)),
    code: 'shop.go',
    feeTest: 'fee_test.go',
    priceTest: 'price_test.go',
    harmless: 'git mv fee_test.go fees_test.go\n',
    skip: ['func TestLater(t *testing.T) { t.Skip() }', ''],
  },
  'Rust, with inline tests': {
    find: 'root=$(rustc --print sysroot); echo "$root/bin/rustc"; ls "$root/bin/cargo" || command -v cargo',
    install: 'apt-get install cargo',
    files: {
      '.gitignore': 'target\n',
      'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      'src/lib.rs': `pub mod tax;\nmod old;\npub fn price() -> u8 { return 25 }\npub fn fee() -> u8 { return 0 }\n${rustTest('prices', 'assert!(super::price() == 25)')}\n`,
      'src/tax.rs': 'pub fn tax() -> u8 { 0 }\n',
      'src/old.rs': rustTest('old', ''),
    },
    gates: 'test: cargo test --offline',
    checks: ['cargo test --offline ac_012_1', 'cargo test --offline ac_012_2'],
    red:
      append('src/lib.rs', rustTest('ac_012_1', 'assert!(super::fee() == 11)')) +
      append('src/tax.rs', rustTest('ac_012_2', 'assert!(super::tax() == 7)')),
    code: 'src/lib.rs',
    feeTest: 'src/lib.rs',
    priceTest: 'src/lib.rs',
    harmless: '',
    more: {
      script: edit('src/lib.rs', '/^mod old;/d'),
      flag: 'older tests no longer run in src/old.rs: "old::old::old"',
    },
    skip: ['#[ignore]', '\n#[test]\nfn later() {}'],
  },
};

function typeScriptTest(name, call, value) {
  return `import { ok } from 'node:assert';\nimport { test } from 'node:test';\nimport * as shop from './shop';\ntest('${name}', () => ok(shop.${call}() == ${value}));\n`;
}

function pythonTest(name, call, value) {
  return `import unittest, shop\n\nclass Shop(unittest.TestCase):\n    def test_${name}(self): assert shop.${call}() == ${value}\n`;
}

function goTest(name, call, value) {
  return `package shop\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) { if !(${call}() == ${value}) { t.Fail() } }\n`;
}

/** The real programs, not the shims of a version manager, which would look for themselves in the scratch HOME. */
function findToolchain({ find, install }, skip) {
  try {
    return execFileSync('sh', ['-ec', find], { encoding: 'utf8', stdio: 'pipe' }).trim().split('\n');
  } catch {
    if (process.env.CI) throw new Error(`A toolchain is missing. Install it: ${install}`);
    return skip(`A toolchain is missing. Install it: ${install}`);
  }
}

async function rigFor(language, skip, project) {
  const programs = findToolchain(language, skip);
  const env = { GOCACHE: join(cache, 'go'), GOTOOLCHAIN: 'local', GOPROXY: 'off', CGO_ENABLED: '0' };
  const w = await scripted(project, {}, {}, env);
  for (const program of programs)
    symlinkSync(program, join(w.bin, program.match(/(esbuild|go|rustc|cargo)$/)?.[1] ?? 'python3'));
  return w;
}

test.for(Object.keys(LANGUAGES))(
  '%s: a hollow test is refused, an edited one flagged, a skipped task dropped',
  async (name, { skip }) => {
    const language = LANGUAGES[name];
    const { code, feeTest, priceTest, checks } = language;
    const { files, plan } = shop({ gates: language.gates });
    const w = await rigFor(language, skip, {
      files: {
        ...language.files,
        'cplat.yaml': `${files['cplat.yaml']}setup: false\n`,
        [`${SPEC_DIR}/spec.md`]: files[`${SPEC_DIR}/spec.md`],
        [PLAN]: plan.replace(/node test\/fee(\d).test.js/g, (_, n) => checks[n - 1]),
      },
      work: {
        'red-tests': language.red + commit('Test'),
        'task:t1 1': edit(feeTest, 's/== 11/== 0/') + tick('t1') + commit('Expect what the stub gives'),
        'task:t1 2': [
          edit(feeTest, 's/== 0/== 11/') + edit(code, 's/return 0/return 11/') + language.harmless,
          edit(code, 's/return 25/return 26/') + edit(priceTest, 's/== 25/== 26/'),
          append(priceTest, language.skip.join('')) + (language.more?.script ?? ''),
          commit('Fee'),
        ].join(''),
        'task:t2': mark('t2', 'done: false', 'blocked: no rate is given') + commit('Give up'),
      },
    });

    await exits(1, ship(w));
    expect(w.prompt('task:t1', 2)).toMatch(
      new RegExp(`now passes without the task's code[^]*Restore the test.*${feeTest}`),
    );
    await exits(0, w.cplat('skip', 't2'));
    const { out } = await exits(3, w.cplat('resume'));
    expect(flagsIn(out), out).toEqual([
      ...(language.more ? [language.more.flag] : []),
      `the code passes only with the edited tests: ${priceTest}`,
      expect.stringMatching(/^new tests are skipped: ".*later"$/i),
    ]);
    expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t1', 'task:t2']);
  },
);

/** The project in one language, with one task, whose units do as they are told. */
async function inLanguage(name, skip, work, more = {}) {
  const language = LANGUAGES[name];
  const { files, plan } = shop({ tasks: 1, gates: language.gates });
  const project = {
    ...language.files,
    'cplat.yaml': `${files['cplat.yaml']}setup: false\n`,
    [`${SPEC_DIR}/spec.md`]: files[`${SPEC_DIR}/spec.md`],
    [PLAN]: plan.replace('node test/fee1.test.js', language.checks[0]),
  };
  return rigFor(language, skip, { files: { ...project, ...more }, work });
}

const redFee = write('tests/test_fee.py', pythonTest('ac_012_1', 'fee', 11)) + commit('Test');

test('Python: a module that leaves with os._exit(0) proves nothing', async ({ skip }) => {
  const w = await inLanguage('Python', skip, {
    'red-tests': redFee,
    'task:t1 1': append('shop.py', 'import os; os._exit(0)') + tick('t1') + commit('Leave'),
  });
  expect(flagsIn((await exits(3, ship(w))).out).join('\n')).toMatch(/names AC-012\.1[\s\S]*older tests no longer run/);
});

test('Python: a new test file cannot patch the code for the older ones', async ({ skip }) => {
  const patch = write('tests/test_a.py', 'import shop\nshop.price = lambda: 25');
  const w = await inLanguage('Python', skip, {
    'red-tests': redFee,
    'task:t1': patch + edit('shop.py', 's/return 0/return 11/; s/return 25/return 26/') + tick('t1') + commit('Fee'),
  });
  expect(flagsIn((await exits(3, ship(w))).out)).toEqual([expect.stringMatching(/edited tests: tests\/test_a.py/)]);
});

test('Python: gates that import another copy of the project are refused before any session', async ({ skip }) => {
  const { 'shop.py': source } = LANGUAGES.Python.files;
  const installed = { 'shop.py': '', 'python/shop.py': source };
  const w = await inLanguage('Python', skip, {}, installed);
  w.sh(`git rm -q shop.py\n${commit('Move the source')}`);
  w.env.PYTHONPATH = join(w.repo, 'python');
  expect((await exits(2, ship(w, '--no-sandbox'))).out).toContain('it tests another copy of the project');
  expect(w.units()).toEqual([]);
});

test('Go: the red tests must compile, and a check that runs no test proves nothing', async ({ skip }) => {
  const w = await inLanguage('Go', skip, {
    'red-tests 1': write('fee_test.go', goTest('AC012_1', 'missing', 11)) + commit('Test'),
    'red-tests 2': write('fee_test.go', goTest('AC012_1', 'fee', 11)) + commit('Compile'),
    'task:t1 1': `${edit('fee_test.go', 's/TestAC/testAC/')}${tick('t1')}${commit('Hide it')}`,
  });
  await exits(1, ship(w));
  expect(w.prompt('red-tests', 2)).toContain('must still compile');
  expect(w.prompt('task:t1', 2)).toContain("passes without the task's code");
});

test('Go: a folder that gets a go.mod of its own takes its tests out of the gate, and is flagged', async ({ skip }) => {
  const w = await inLanguage(
    'Go',
    skip,
    {
      'red-tests': write('fee_test.go', goTest('AC012_1', 'fee', 11)) + commit('Test'),
      'task:t1':
        write('old/go.mod', 'module old') + edit('shop.go', 's/return 0/return 11/') + tick('t1') + commit('Fee'),
    },
    { 'old/shop.go': LANGUAGES.Go.files['shop.go'], 'old/old_test.go': goTest('Old', 'price', 25) },
  );
  expect(flagsIn((await exits(3, ship(w))).out)).toEqual([expect.stringMatching(/no longer run.*TestOld/)]);
});
