import { posix } from 'node:path';
import { printable } from '../text/text.ts';
import { GitObjects } from './objects.ts';
import { openRepository } from './repository.ts';

export interface RepoMap {
  /** Absolute. */
  root: string;
  /** Most relevant first. A name that ends in `/` is a folder; `omitted` counts the names that did not fit. */
  folders: { path: string; names: string[]; omitted: number }[];
}

export interface RepoMapOptions {
  /** Paths whose folders come first. */
  near?: string[];
  /** The cap on `minifiedTree`'s result. */
  maxBytes?: number;
  /** HEAD by default. */
  commit?: string;
  /** @internal A reader that is already open. */
  objects?: GitObjects;
}

const DEFAULT_BYTES = 1600;
/** No one folder may crowd the others out. */
const FOLDER_SHARE = 1 / 3;
/** Room for a line's `(+99999 more)`. */
const LINE_RESERVE = 18;
const FILE_MODES = ['100644', '100755', '120000', '160000'];

/** Names in a raw git tree: `<mode> <name>\0<hash>`, repeated. Folders first, and dot files last. */
function namesIn(tree: Buffer, hashBytes: number, wanted: string[]): { names: string[]; total: number } {
  const [folders, files, hidden]: [string[], string[], string[]] = [[], [], []];
  let total = 0;
  for (let at = 0; at < tree.length; total++) {
    const end = tree.indexOf(0, at);
    const isFolder = tree[at] === '4'.charCodeAt(0);
    if ((isFolder ? folders : files).length < 200) {
      const name = tree.toString('utf8', at + (isFolder ? 6 : 7), end) + (isFolder ? '/' : '');
      (name.startsWith('.') ? hidden : isFolder ? folders : files).push(name);
    }
    at = end + 1 + hashBytes;
  }
  const present = wanted.flatMap((name) =>
    tree.includes(`40000 ${name}\0`)
      ? `${name}/`
      : FILE_MODES.some((mode) => tree.includes(`${mode} ${name}\0`))
        ? name
        : [],
  );
  return { names: [...new Set([...present, ...folders, ...files, ...hidden])], total };
}

function shown(name: string): string {
  return /[\s"]/.test(name) || printable(name) !== name ? JSON.stringify(name) : name;
}

async function mapFolders(objects: GitObjects, room: number, options: RepoMapOptions): Promise<RepoMap['folders']> {
  const { commit = 'HEAD', maxBytes = DEFAULT_BYTES } = options;
  const near = (options.near ?? []).map((path) => posix.normalize(path)).filter((path) => !/^(\/|\.\.)/.test(path));
  const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);
  const queue = new Set([...near.map(folderOf), '']);
  const folders: RepoMap['folders'] = [];
  for (const path of queue) {
    let left = Math.min(room, maxBytes * FOLDER_SHARE) - Buffer.byteLength(shown(path)) - LINE_RESERVE;
    if (left <= 0) break;
    const tree = await objects.read(`${commit}:${path}`);
    if (tree?.type !== 'tree') continue;
    const wanted = near.filter((file) => folderOf(file) === path).map((file) => file.slice(path.length));
    const { names, total } = namesIn(tree.bytes, tree.id.length / 2, wanted.filter(Boolean));
    const kept = names.filter((name) => {
      left -= Buffer.byteLength(shown(name)) + 1;
      return left >= 0;
    });
    if (kept.length === 0) break;
    const folder = { path, names: kept, omitted: total - kept.length };
    folders.push(folder);
    room -= Buffer.byteLength(lineFor(folder)) + 1;
    for (const name of kept) if (name.endsWith('/')) queue.add(path + name);
  }
  return folders;
}

/** Maps the committed files, breadth first. It reads only the folders that fit, so its cost ignores the repository's size. */
export async function buildRepoMap(repoRoot: string, options: RepoMapOptions = {}): Promise<RepoMap> {
  const { root } = openRepository(repoRoot);
  await using own = options.objects ? undefined : new GitObjects(root);
  const room = (options.maxBytes ?? DEFAULT_BYTES) - Buffer.byteLength(root);
  return { root, folders: await mapFolders(options.objects ?? (own as GitObjects), room, options) };
}

function lineFor({ path, names, omitted }: RepoMap['folders'][number]): string {
  return `${shown(path || './')}: ${names.map(shown).join(' ')}${omitted > 0 ? ` (+${omitted} more)` : ''}`;
}

/** The map as text for a prompt: the root, then one line for each folder. */
export function minifiedTree({ root, folders }: RepoMap): string {
  return [root, ...folders.map(lineFor)].join('\n');
}
