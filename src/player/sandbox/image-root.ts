import { readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, readText, stateHome } from '../../host/files/files.ts';
import { isInside } from '../definition/scope.ts';

export function unpackedAt(digest: string): string {
  return join(stateHome(), 'images', digest);
}

export const rootOf = (digest: string): string => join(unpackedAt(digest), 'root');

export function environmentOf(digest: string): Record<string, string> {
  const lines = parseJson(readText(join(unpackedAt(digest), 'env.json'))) as string[];
  const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
  return {
    PATH,
    ...Object.fromEntries(
      lines.map((line) => line.split(/=(.*)/s)).filter(([name, value]) => name && value !== undefined),
    ),
  };
}

/**
 * The arguments that show an image as `/`. It is read-only, so no mount point can be made in it: a folder on the way
 * to one of `mountPoints` is put together from its entries. A link is never followed, as it would lead into this machine.
 */
export function showRoot(root: string, mountPoints: string[], folder = '/'): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (mountPoints.includes(path)) return [];
    if (mountPoints.some((point) => isInside(point, path)))
      return entry.isDirectory() ? showRoot(root, mountPoints, path) : [];
    const source = join(root, path);
    return entry.isSymbolicLink() ? ['--symlink', readlinkSync(source), path] : ['--ro-bind', source, path];
  });
}
