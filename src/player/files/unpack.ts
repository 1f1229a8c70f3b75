// tar's own extraction drops links that are absolute or lead upwards, of which a root or a virtual environment is full.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { entries, type ReadEntry } from 'tar';
import { oneLine } from '../../host/text/text.ts';
import { lookAt, resolveIn } from './root.ts';

const MOST_GB = 32;
const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';

const remove = (path: string): void => fs.rmSync(path, { recursive: true, force: true });

function placeOf(root: string, name: string): string {
  if (name.split('/').includes('..')) throw new Error(`its entry "${oneLine(name, 80)}" leaves the archive's folder`);
  const path = join('/', name);
  return join(resolveIn(root, dirname(path)), basename(path));
}

/** Removes what earlier layers put at `path` or below it. */
function hide(path: string, added: Set<string>): void {
  if (!added.has(path)) remove(path);
  else if (lookAt(path)?.isDirectory()) for (const name of fs.readdirSync(path)) hide(join(path, name), added);
}

async function write(entry: ReadEntry, path: string, root: string): Promise<void> {
  const { type, linkpath = '', mode = 0o644, mtime = new Date() } = entry;
  if (type !== 'Directory' || !lookAt(path)?.isDirectory()) remove(path);
  // With no set-id bits, and open to the player, which has to read and delete it. Devices are left out.
  if (type === 'Directory') {
    fs.mkdirSync(path, { recursive: true });
    fs.chmodSync(path, (mode & 0o777) | 0o700);
  } else if (type === 'SymbolicLink') fs.symlinkSync(linkpath, path);
  else if (type === 'Link') fs.linkSync(placeOf(root, linkpath), path);
  else if (type.endsWith('File')) {
    const file = fs.openSync(path, 'wx', 0o600);
    using _ = { [Symbol.dispose]: () => fs.closeSync(file) };
    for await (const chunk of entry.body) fs.writeFileSync(file, chunk);
    fs.fchmodSync(file, (mode & 0o777) | 0o400);
    fs.futimesSync(file, mtime, mtime);
  }
}

/**
 * Writes a tar archive, compressed or not, into `root`, as if that were `/`: no entry or link can lead out of it.
 * In a layer of an image, a whiteout deletes what earlier layers made.
 */
export async function unpack(
  archive: AsyncIterable<Uint8Array>,
  root: string,
  { isLayer = false } = {},
): Promise<void> {
  const added = new Set([root]);
  let bytes = 0;
  for await (const entry of entries(archive, { strict: true, maxDecompressionRatio: Infinity })) {
    bytes += entry.size;
    if (bytes > MOST_GB * 2 ** 30) throw new Error(`it holds over ${MOST_GB} GB`);
    const path = placeOf(root, entry.path);
    if (path === root) continue;
    const [folder, name] = [dirname(path), basename(path)];
    fs.mkdirSync(folder, { recursive: true });
    for (let above = folder; !added.has(above); above = dirname(above)) added.add(above);
    if (isLayer && name === OPAQUE) hide(folder, added);
    else if (isLayer && name.startsWith(WHITEOUT)) {
      const hidden = name.slice(WHITEOUT.length);
      if (/^\.{0,2}$/.test(hidden)) throw new Error(`its whiteout "${oneLine(entry.path, 80)}" names no file`);
      hide(join(folder, hidden), added);
    } else {
      await write(entry, path, root);
      added.add(path);
    }
  }
}
