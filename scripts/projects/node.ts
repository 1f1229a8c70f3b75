import { join } from 'node:path';
import { write } from '../../test/support/shop.ts';
import { type Project, registrySettings } from '../checks.ts';

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const TYPESCRIPT = { typescript: '5.9.3' };
const PNPM = 'pnpm@10.18.0';
const tsconfig = (rootDir: string, include: string[]) =>
  json({
    compilerOptions: {
      strict: true,
      module: 'nodenext',
      declaration: true,
      skipLibCheck: true,
      outDir: 'dist',
      rootDir,
    },
    include,
  });

const nodeTest = (
  module: string,
  name: string,
  title: string,
  call: string,
  expected: number | string,
) => `import { equal } from 'node:assert/strict';
import { test } from 'node:test';
import { ${name} } from '../src/${module}.js';

test('${title}', () => equal(${call}, ${expected}));`;

/** The tests run on the ignored build output, the task adds a dependency, and lint wants the spec reformatted. */
export const typescript = (): Project => ({
  env: registrySettings(),
  files: {
    '.gitignore': 'node_modules\ndist\n',
    'package.json': json({
      name: 'timer',
      type: 'module',
      scripts: { build: 'tsc', lint: 'prettier --check .', test: 'node --test dist/test/*.test.js' },
      devDependencies: { ...TYPESCRIPT, '@types/node': '26.6.13', prettier: '3.6.2' },
    }),
    'tsconfig.json': tsconfig('.', ['src', 'test']),
    'src/seconds.ts': 'export const seconds = (count: number): number => count * 1000;\n',
    'test/seconds.test.ts': nodeTest('seconds', 'seconds', 'counts milliseconds', 'seconds(2)', 2000),
  },
  prepare: (rig) => rig.sh('npm install; npx prettier --write .'),
  format: 'npx prettier --write .',
  wish: '`label(90000)` is `1m 30s`.',
  check: 'node --test dist/test/label.test.js',
  redTests:
    write('src/label.ts', "export const label = (_ms: number): string => '';") +
    write('test/label.test.ts', nodeTest('label', 'label', 'AC-900.1 labels', 'label(90000)', "'1m 30s'")) +
    'npm run build\n',
  task: `npm install pretty-ms@9.2.0
${write('src/label.ts', "import pretty from 'pretty-ms';\n\nexport const label = (ms: number): string => pretty(ms);")}npm run build; npm test\n`,
  changes: ['package-lock.json', 'package.json', 'src/label.ts', 'test/label.test.ts'],
});

const member = (name: string, dependencies?: Record<string, string>) =>
  json({
    name: `@till/${name}`,
    type: 'module',
    exports: './dist/index.js',
    scripts: { build: 'tsc', test: 'vitest' },
    dependencies,
  });
const vitestTest = (
  name: string,
  title: string,
  call: string,
  expected: number,
) => `import { expect, test } from 'vitest';
import { ${name} } from '../src/index.js';

test('${title}', () => expect(${call}).toBe(${expected}));`;

/** One package uses the other's build, the root has no scripts, and `vitest` as written would watch. */
export const pnpm = (): Project => ({
  env: registrySettings(),
  files: {
    '.gitignore': 'node_modules\ndist\n',
    'package.json': json({ private: true, packageManager: PNPM, devDependencies: { ...TYPESCRIPT, vitest: '3.2.4' } }),
    'pnpm-workspace.yaml': 'packages:\n  - packages/*\n',
    'packages/money/package.json': member('money'),
    'packages/money/tsconfig.json': tsconfig('src', ['src']),
    'packages/money/src/index.ts': 'export const units = (cents: number): number => cents / 100;\n',
    'packages/money/test/units.test.ts': vitestTest('units', 'divides', 'units(250)', 2.5),
    'packages/cart/package.json': member('cart', { '@till/money': 'workspace:*' }),
    'packages/cart/tsconfig.json': tsconfig('src', ['src']),
    'packages/cart/src/index.ts': "export { units as total } from '@till/money';\n",
    'packages/cart/test/total.test.ts': vitestTest('total', 'totals', 'total(100)', 1),
  },
  prepare: (rig) => rig.sh(`npm install -g --prefix '${join(rig.bin, '..')}' ${PNPM}; pnpm install --lockfile-only`),
  wish: "The cart's `gross` adds 20% tax.",
  check: 'pnpm --filter @till/cart exec vitest run test/gross.test.ts',
  redTests: write('packages/cart/test/gross.test.ts', vitestTest('gross', 'AC-900.1 taxes', 'gross(100)', 120)),
  task: `echo 'export const taxed = (cents: number): number => cents * 1.2;' >> packages/money/src/index.ts
echo "export { taxed as gross } from '@till/money';" >> packages/cart/src/index.ts
pnpm -r run build; CI=true pnpm -r run test\n`,
  changes: ['packages/cart/src/index.ts', 'packages/cart/test/gross.test.ts', 'packages/money/src/index.ts'],
});
