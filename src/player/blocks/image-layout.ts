// Finds the layers that a digest stands for, and checks every byte on the way to them.
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import * as z from 'zod';
import { parseJson, readText } from '../../host/files/files.ts';
import { digestOf } from '../files/fingerprint.ts';
import { resolveIn } from '../files/root.ts';
import { sha256 } from '../hash.ts';

export interface Contents {
  /** Their paths, lowest first. */
  layers: string[];
  /** As `NAME=value`. */
  env: string[];
}

const digest = z.templateLiteral(['sha256:', z.hash('sha256')]).transform((it) => it.slice('sha256:'.length));
const blob = z.object({ digest, platform: z.object({ os: z.string(), architecture: z.string() }).optional() });
const indexFormat = z.object({ manifests: z.array(blob) });
const manifestFormat = z.object({ config: blob, layers: z.array(blob) });
const configFormat = z.object({
  config: z.object({ Env: z.array(z.string()).nullish() }).nullish(),
  rootfs: z.object({ diff_ids: z.array(digest) }).optional(),
});
const dockerFormat = z.array(z.object({ Config: z.string(), Layers: z.array(z.string()) }));

function digestOfFile(path: string, { unzipped = false } = {}): Promise<string> {
  const file = createReadStream(path);
  return unzipped ? pipeline(file, createGunzip(), digestOf) : digestOf(file);
}

function read<T>(path: string, format: z.ZodType<T>): T | undefined {
  return format.safeParse(parseJson(readText(path))).data;
}

const blobPath = (dir: string, hex: string): string => resolveIn(dir, `blobs/sha256/${hex}`);

async function checkedBlob(dir: string, hex: string): Promise<string> {
  const path = blobPath(dir, hex);
  if (!existsSync(path)) throw new Error(`it lacks its part sha256:${hex}`);
  const found = await digestOfFile(path);
  if (found !== hex) throw new Error(`digest mismatch: its part sha256:${hex} has the digest sha256:${found}`);
  return path;
}

/** `path` is an index or a manifest, and has been checked. */
async function fromOci(dir: string, path: string): Promise<Contents | undefined> {
  const manifest = read(path, manifestFormat);
  if (manifest) {
    const config = read(await checkedBlob(dir, manifest.config.digest), configFormat);
    const layers = await Array.fromAsync(manifest.layers, (layer) => checkedBlob(dir, layer.digest));
    return { layers, env: config?.config?.Env ?? [] };
  }
  const index = read(path, indexFormat);
  if (!index) return undefined;
  const here = process.arch === 'x64' ? 'amd64' : process.arch;
  const [image, other] = index.manifests.filter(
    ({ platform }) => !platform || (platform.os === 'linux' && platform.architecture === here),
  );
  if (!image) throw new Error(`it has no image for linux/${here}`);
  if (other && !image.platform) throw new Error(`it holds several images. Name one, such as sha256:${image.digest}`);
  return fromOci(dir, await checkedBlob(dir, image.digest));
}

/** What `docker save` writes. An image's id is the digest of its config, which names its layers as unzipped. */
async function fromDocker(dir: string, { Config, Layers }: z.output<typeof dockerFormat>[number]): Promise<Contents> {
  const config = read(resolveIn(dir, Config), configFormat);
  const wanted = config?.rootfs?.diff_ids ?? [];
  if (wanted.length !== Layers.length) throw new Error('digest mismatch: its layers are not those of its config');
  const layers = Layers.map((name) => resolveIn(dir, name));
  for (const [index, path] of layers.entries()) {
    const unzipped = (): Promise<string> => digestOfFile(path, { unzipped: true }).catch(() => '');
    if ((await digestOfFile(path)) !== wanted[index] && (await unzipped()) !== wanted[index])
      throw new Error(`digest mismatch: its layer ${Layers[index]} is not sha256:${wanted[index]}`);
  }
  return { layers, env: config?.config?.Env ?? [] };
}

/**
 * The image in the folder `dir`, named by the digest of its manifest or index, by its id, or by that of the `archive`
 * that the folder came from. An archive that holds no layout is one layer itself.
 */
export async function contentsOf(dir: string, hex: string, archive?: string): Promise<Contents> {
  const index = resolveIn(dir, 'index.json');
  const listed = read(index, indexFormat)?.manifests;
  const saved = read(resolveIn(dir, 'manifest.json'), dockerFormat) ?? [];
  const ids = saved.map(({ Config }) => sha256(readFileSync(resolveIn(dir, Config))));
  const byId = saved[ids.indexOf(hex)];
  if (byId) return fromDocker(dir, byId);
  const byDigest = existsSync(blobPath(dir, hex)) && (await fromOci(dir, await checkedBlob(dir, hex)));
  if (byDigest) return byDigest;

  const whole = archive ? await digestOfFile(archive) : listed && sha256(readFileSync(index));
  if (whole === hex) {
    if (!listed && saved.length > 1) throw new Error(`it holds several images. Name one, such as sha256:${ids[0]}`);
    const only = listed ? await fromOci(dir, index) : saved[0] && (await fromDocker(dir, saved[0]));
    return only ?? { layers: [String(archive)], env: [] };
  }
  const found = listed?.[0]?.digest ?? ids[0] ?? whole;
  if (!found) throw new Error('it is a folder with no index.json, so it is not an OCI layout');
  throw new Error(`digest mismatch: it is sha256:${found}, not sha256:${hex}. Review it before you change the digest`);
}
