// Writes dist/types. tsc declares every file that the library runs; only those that its public types name are kept.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempDisposableSync, realpathSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';

const TSC = 'node_modules/.bin/tsc';
using scratch = mkdtempDisposableSync(join(realpathSync('dist'), 'all-types-'));
const all = scratch.path;

execFileSync(TSC, ['-p', 'tsconfig.types.json', '--outDir', all], { stdio: 'inherit' });
const list = ['--ignoreConfig', '--listFilesOnly', '--module', 'nodenext', join(all, 'index.d.ts')];
const reached = execFileSync(TSC, list, { encoding: 'utf8' }).split('\n');
rmSync('dist/types', { recursive: true, force: true });
for (const file of reached.filter((path) => path.startsWith(all))) {
  cpSync(file, join('dist/types', relative(all, file)));
}
