import { appendFileSync, createReadStream, existsSync, mkdirSync, realpathSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../host/errors.ts';
import { makePrivateDir, readText, replaceFile } from '../../host/files/files.ts';
import { fingerprintOf } from '../files/fingerprint.ts';
import { resolveIn } from '../files/root.ts';
import { unpack } from '../files/unpack.ts';
import { identityFiles } from '../sandbox/identity.ts';
import { unpackedAt } from '../sandbox/image-root.ts';
import { makeScratch } from '../scratch.ts';
import { type Contents, contentsOf } from './image-layout.ts';
import type { Image } from './installed.ts';

const LONGEST_UNPACKING_MS = 6 * 3_600_000;

async function build({ layers, env }: Contents, draft: string, home: string): Promise<void> {
  const root = join(draft, 'root');
  mkdirSync(root, { recursive: true });
  for (const layer of layers) await unpack(createReadStream(layer), root, { isLayer: true });
  // A container runtime would bring these. The image's own lines come first, and so win.
  for (const [name, text] of Object.entries(identityFiles())) {
    const path = resolveIn(root, `etc/${name}`);
    mkdirSync(dirname(path), { recursive: true });
    if (name !== 'nsswitch.conf') appendFileSync(path, /[^\n]$/.test(readText(path) ?? '') ? `\n${text}` : text);
  }
  replaceFile(join(draft, 'env.json'), JSON.stringify(env));
  makePrivateDir(dirname(home));
  try {
    renameSync(draft, home);
  } catch (error) {
    // Another player was quicker.
    if (!existsSync(home)) throw error;
  }
}

async function prepare({ path, digest }: Image, wantsRoot: boolean): Promise<void> {
  const home = unpackedAt(digest);
  const isUnpacked = existsSync(home);
  if (!existsSync(path)) {
    if (isUnpacked) return;
    throw new Error('there is no such file or folder');
  }
  const source = realpathSync(path);
  const stamp = join(home, 'checked', await fingerprintOf(source));
  if (existsSync(stamp)) return;

  using scratch = makeScratch(Date.now() + LONGEST_UNPACKING_MS);
  const archive = statSync(source).isFile() ? source : undefined;
  if (archive) await unpack(createReadStream(archive), scratch.workspace);
  const contents = await contentsOf(archive ? scratch.workspace : source, digest, archive);
  if (wantsRoot && !isUnpacked) await build(contents, join(scratch.dir, 'image'), home);
  if (existsSync(home)) replaceFile(stamp, '');
}

/** Refuses an image that does not have its digest. It is unpacked once, and read again only when its files change. */
export function prepareImage(image: Image, { wantsRoot = true } = {}): Promise<void> {
  return prepare(image, wantsRoot).catch((error) => image.refuse(`${image.path}: ${messageOf(error)}.`));
}
