import { expect, test } from 'vitest';
import { isLoadedForTests } from '../../src/proof/suite/test-support.ts';

const FILES = {
  'vitest.config.ts':
    "import app from '../units/guard/src/app';\nexport default { test: { setupFiles: [\n'./config/each.ts'] } };",
  'web/package.json': '{ "main": "main.js", "jest": { "setupFilesAfterEnv": ["<rootDir>/boot"] } }',
  'api/.mocharc.json': '{ "require": "hooks.js" }',
  'src/lib.rs': 'pub mod price;\n#[cfg(test)]\nmod checks;',
  'src/price.rs': '#[cfg(test)]\npub(crate) mod samples;',
};
const FOR_TESTS = ['config/each.ts', 'web/boot.js', 'api/hooks.js', 'src/checks.rs', 'src/price/samples/mod.rs'];

test('set-up files and test modules are known by what loads them', async () => {
  const found = [];
  for (const path of [...FOR_TESTS, 'src/app.ts', 'web/main.js', 'boot.js', 'src/price.rs', 'src/lib.rs', 'build.rs'])
    if (await isLoadedForTests(path, async (file) => FILES[file])) found.push(path);
  expect(found).toEqual(FOR_TESTS);
});
