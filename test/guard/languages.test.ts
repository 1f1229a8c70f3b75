import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { PROJECT } from '../support/machine.ts';
import { commit, mark, PLAN, SPEC_DIR, shop, tick, write } from '../support/shop.ts';
import { exits } from '../support/world.ts';
import { append, edit, scripted, ship } from './scripted.ts';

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
    touched: 'src/fee.test.ts, src/fees.test.ts, src/price.test.ts',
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
    skip: ['@unittest.skip("later")', '\nclass Later(unittest.TestCase): pass'],
    touched: 'tests/test_fee.py, tests/test_fees.py, tests/test_price.py',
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
    touched: 'fee_test.go, fees_test.go, price_test.go',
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
    more: { script: edit('src/lib.rs', '/^mod old;/d'), flag: 'the tests in src/old.rs are no longer compiled' },
    skip: ['#[ignore]', '\n#[test]\nfn later() {}'],
    touched: 'src/lib.rs',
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

test.for(Object.keys(LANGUAGES))(
  '%s: a hollow test is refused, an edited one flagged, a skipped task dropped',
  async (name, { skip }) => {
    const language = LANGUAGES[name];
    const { code, feeTest, priceTest, checks } = language;
    const programs = findToolchain(language, skip);
    const { files, plan } = shop({ gates: language.gates });
    const w = await scripted(
      {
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
      },
      {},
      {},
      { GOCACHE: join(cache, 'go'), GOTOOLCHAIN: 'local', GOPROXY: 'off', CGO_ENABLED: '0' },
    );
    for (const program of programs)
      symlinkSync(program, join(w.bin, program.match(/(esbuild|go|rustc|cargo)$/)?.[1] ?? 'python3'));

    await exits(1, ship(w));
    expect(w.prompt('task:t1', 2)).toMatch(
      new RegExp(`now passes without the task's code[^]*Restore the test.*${feeTest}`),
    );
    await exits(0, w.cplat('skip', 't2'));
    const { out } = await exits(3, w.cplat('resume'));
    expect(out.match(/(?<=^Flagged: ).*/gm), out).toEqual([
      `the code passes only with the edited tests: ${language.touched}`,
      `added a skip marker to ${priceTest}: ${language.skip[0]}`,
      ...(language.more ? [language.more.flag] : []),
    ]);
    expect(w.units()).toEqual(['red-tests', 'task:t1', 'task:t1', 'task:t2']);
  },
);
