import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from '../support/machine.ts';
import { exits, world } from '../support/world.ts';

const TSC = join(PROJECT, 'node_modules/.bin/tsc');

test("the manual's examples type-check and run in a project that holds the tarball and no other package", async () => {
  const manual = readFileSync(join(PROJECT, 'docs/library.md'), 'utf8');
  const examples = [...manual.matchAll(/^```ts\n(import [\s\S]*?)^```/gm)].map(([, code]) => code);
  expect(examples).toHaveLength(2);
  const manifest = { type: 'module', scripts: { build: 'true', test: 'test -f NOTES.md' } };
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2022', types: [], skipLibCheck: false };
  const rig = await world({
    files: {
      'package.json': JSON.stringify(manifest),
      'tsconfig.json': JSON.stringify({ compilerOptions, files: ['0.ts', '1.ts', 'entry.ts', 'own-imports.d.ts'] }),
      // The examples' own import. With @types/node here, a need for it in cplat's declarations would go unseen.
      'own-imports.d.ts': "declare module 'node:fs/promises';",
      'entry.ts': `import type { PipelineResult } from 'cplat';
        export const branchOf = ({ ledgerEntry }: PipelineResult): string | undefined => ledgerEntry.branch;`,
      ...Object.fromEntries(examples.map((code, n) => [`${n}.ts`, code])),
    },
  });

  // Packed from a copy, since other tests are running dist/.
  const stage = join(rig.root, 'stage');
  const filter = (path) => !/dist\/(types|cplat)$/.test(path);
  for (const name of ['package.json', 'dist'])
    cpSync(join(PROJECT, name), join(stage, name), { recursive: true, filter });
  await exits(0, rig.start([TSC, '-p', join(PROJECT, 'tsconfig.types.json'), '--outDir', join(stage, 'dist/types')]));
  rig.sh('npm pack --silent --ignore-scripts', stage);
  rig.sh('mkdir -p node_modules/cplat; tar -xzf ../stage/cplat-*.tgz -C node_modules/cplat --strip-components 1');

  await exits(0, rig.start([TSC]));
  expect((await exits(0, rig.start([process.execPath, '0.js']))).out).toMatch(/^git merge cplat-run\/add-notes-\w+\n$/);
  expect((await exits(0, rig.start([process.execPath, '1.js']))).out).toContain('notes.checked');
});
