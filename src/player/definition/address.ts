import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseDocument } from 'yaml';
import { Refusal } from '../../host/errors.ts';
import { ifPresent, readText } from '../../host/files/files.ts';
import { didYouMean } from '../../host/text/suggest.ts';
import { shellQuote } from '../../host/text/text.ts';

const FOLDER = 'pipelines';

function addressOf(path: string): string | undefined {
  // Leniently, so that a file with a fault is still found, and is then refused with its line.
  const text = (readText(path) ?? '').replace(/\r\n?/g, '\n');
  const document = parseDocument(text, { schema: 'failsafe', logLevel: 'silent' });
  const [id, version] = [document.get('id'), document.get('version')];
  return id && version ? `${id}@v${Number(`${version}`.replace(/^v/i, ''))}` : undefined;
}

/** The file that the user means: a path, or an address such as `shout@v3`, which is looked up under `pipelines/`. */
export function fileFor(typed: string): string {
  const [, id, version] = /^([a-z][\w-]*)(?:@v?(\d+))?$/i.exec(typed) ?? [];
  if (!id || existsSync(typed)) return typed;
  const folder = !existsSync(FOLDER) && basename(process.cwd()) === FOLDER ? '.' : FOLDER;
  const files = (ifPresent(() => readdirSync(folder, { recursive: true, withFileTypes: true })) ?? [])
    .filter((entry) => !entry.isDirectory() && /^[^.].*\.(?:ya?ml|json)$/i.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    // A block kept beside the pipelines has an id and a version too.
    .filter((path) => !/(?:^|\/)blocks\//.test(path) && existsSync(path));
  // A link is no second file.
  const distinct = new Map(files.sort().map((path) => [realpathSync(path), path])).values();
  const byAddress = Map.groupBy(distinct, (path) => addressOf(path) ?? '');
  const wanted = `${id}@v${Number(version)}`;
  const [file, ...others] = byAddress.get(wanted) ?? [];
  if (others.length > 0)
    throw new Refusal(
      `${[file, ...others].join(' and ')} have the same address, ${wanted}. Change the id or version of one.`,
    );
  if (file) return file;
  const known = [...byAddress.keys()].filter(Boolean);
  const versions = known.filter((address) => address.startsWith(`${id}@`));
  const hint = versions.length > 0 ? ` There is ${versions.join(', ')}.` : didYouMean(typed, known);
  const [unread] = byAddress.get('') ?? [];
  const cause = unread
    ? `\nNo id and version could be read in ${unread}. To see why: cplat pipeline check ${shellQuote(unread)}`
    : '';
  throw new Refusal(`${typed}: no such file, and no definition under ${folder}/ has that address.${hint}${cause}`);
}
