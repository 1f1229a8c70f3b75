// The project that every tool works on, and the judge of what they made of it. Task n is the shop's: see shop.ts.

import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { RUN, shop } from '../../test/support/shop.ts';
import { range } from '../report.ts';
import type { Arena } from './arena.ts';

const PROJECT_FILES = {
  'package.json': `${JSON.stringify({ name: 'shop', scripts: { test: 'node test/all.js' } }, null, 2)}\n`,
  'CLAUDE.md': 'Plain CommonJS. Run the tests with `npm test`.\n',
  'lib/price.js': shop().files['lib/price.js'],
  'test/price.test.js': shop().files['test/price.test.js'],
  // One process for all the tests, so that a gate costs about the same at 200 tasks as at 5.
  'test/all.js': `for (const name of require('node:fs').readdirSync(__dirname)) {
  if (name.endsWith('.test.js')) require(\`./\${name}\`);
}\n`,
};

export const taskNumbers = (tasks: number) => range(tasks).map((index) => index + 1);

/** For `git fast-import`: the project, filled up to `files` files, a hundred to a folder. */
export function importStream(files: number) {
  const filling = range(Math.max(0, files - Object.keys(PROJECT_FILES).length)).map((n): [string, string] => [
    `packages/p${Math.floor(n / 1000)}/d${Math.floor(n / 100) % 10}/file${n}.js`,
    `exports.value = ${n};\n`,
  ]);
  const entries = [...Object.entries(PROJECT_FILES), ...filling].map(
    ([path, text]) => `M 100644 inline ${path}\ndata ${text.length}\n${text}`,
  );
  return `commit refs/heads/main\ncommitter Operator <operator@example.invalid> 0 +0000\ndata 6\nStart\n${entries.join('')}`;
}

/** Calls the code in the operator's checkout, committed or not. No tool sees this, and the project's tests play no part. */
export async function isCorrect(arena: Arena, tasks: number) {
  const judge = `for (const n of ${JSON.stringify(taskNumbers(tasks))}) for (const price of [0, 100, 2599])
    require('node:assert').strictEqual(require('./lib/fee' + n + '.js').fee(price), price + n);
    require('node:assert').strictEqual(require('./lib/price.js').price(250), 2.5);`;
  return (await arena.start([process.execPath, '-e', judge])).code === 0;
}

const ledgerIn = ({ repo }: Arena) => join(repo, '.git/cplat/ledger.jsonl');

/** Takes the run that has just ended as a sample. The result writes a ledger of that run under many names. */
export function ledgerLike(sampleArena: Arena, entries: number) {
  const sample = readFileSync(ledgerIn(sampleArena), 'utf8').split(/(?<=\n)/);
  return (arena: Arena) => {
    const path = ledgerIn(arena);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, '');
    for (let written = 0; written < entries; written += sample.length) {
      const lines = sample.slice(0, entries - written).join('');
      appendFileSync(path, lines.replaceAll(RUN, `earlier-${written}`));
    }
    arena.handOver(dirname(path));
    // Otherwise the first fsync of whatever is timed next would pay for all of it.
    arena.sh('sync .git/cplat/ledger.jsonl');
  };
}
