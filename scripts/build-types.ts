// Writes dist/types. tsc declares every file that the library runs; only those that its public types name are kept.
import { execFileSync } from 'node:child_process';
import { cpSync, realpathSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';

const TSC = 'node_modules/.bin/tsc';
const all = join(realpathSync('dist'), 'all-types');

try {
  execFileSync(TSC, ['-p', 'tsconfig.types.json', '--outDir', all], { stdio: 'inherit' });
  const list = ['--ignoreConfig', '--listFilesOnly', '--module', 'nodenext', join(all, 'index.d.ts')];
  const reached = execFileSync(TSC, list, { encoding: 'utf8' }).split('\n');
  rmSync('dist/types', { recursive: true, force: true });
  for (const file of reached.filter((path) => path.startsWith(all))) {
    cpSync(file, join('dist/types', relative(all, file)));
  }
} finally {
  rmSync(all, { recursive: true, force: true });
}
