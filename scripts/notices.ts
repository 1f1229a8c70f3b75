// The licences of the packages inside a bundle, which must travel with it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const NOTICES = 'THIRD-PARTY-NOTICES.txt';

function noticeOf(dir: string): string {
  const { name, version, license, author, homepage } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
  const texts = readdirSync(dir)
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .map((file) => readFileSync(join(dir, file), 'utf8').trim());
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const text =
    texts.join('\n\n') || `By ${author?.name ?? author}. The licence's text is not in the package: see ${homepage}`;
  return `${name} ${version} (${license ?? 'see below'})\n\n${text}\n`;
}

/** `metafile` is esbuild's or bun's. */
export function noticesFor(metafile: { inputs: object }, ...more: string[]): string {
  const dirs = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const notices = new Set([...new Set(dirs)].map(noticeOf).sort());
  return ['cplat contains the following software.\n', ...more, ...notices].join(`\n${'-'.repeat(80)}\n`);
}
