// Bundles the CLI and the library for Node. One bundle starts several times faster than the packages' own files.
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { build } from 'esbuild';
import { NOTICES, noticesFor } from './notices.ts';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

for (const name of await readdir('dist').catch(() => [])) if (name.endsWith('.js')) rmSync(`dist/${name}`);

const { metafile } = await build({
  entryPoints: ['src/cli.ts', 'src/index.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  minifyWhitespace: true,
  minifySyntax: true,
  loader: { '.md': 'text', '.wasm': 'file' },
  assetNames: '[name]',
  define: { CPLAT_VERSION: JSON.stringify(version) },
  // The CommonJS packages in the bundle load Node's own modules with require().
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  metafile: true,
  logLevel: 'warning',
});
chmodSync('dist/cli.js', 0o755);
writeFileSync(`dist/${NOTICES}`, noticesFor(metafile));
