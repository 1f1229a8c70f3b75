import { posix } from 'node:path';
import type { GitObjects } from '../../host/git/objects.ts';
import { type Change, editTree, type TreeEntry, writeBlob } from '../../host/git/trees.ts';
import { blobText } from '../hunks.ts';

type Move = Pick<Change, 'oldPath' | 'path'>;

/** What a move changes in a path, without the folders and the name that it keeps at the end. */
function routeOf({ oldPath, path }: Move): string {
  const [from, to] = [oldPath.split('/'), path.split('/')];
  while (from.length > 0 && from.at(-1) === to.at(-1)) {
    from.pop();
    to.pop();
  }
  return JSON.stringify([from, to]);
}

/** Tells whether a file has gone the same way as one of these, as the files of a moved folder do. */
export function movesAlongWith(moves: Move[]): (move: Move) => boolean {
  const routes = new Set(moves.map(routeOf));
  return (move) => routes.has(routeOf(move));
}

function wayTo({ oldPath, path }: Move): string {
  return posix.relative(posix.dirname(`/${oldPath}`), `/${path}`);
}

/** A module for the old path that exports what the moved one does. tsc would resolve a link's imports from the link. */
export function forwarderFor(move: Move, text: string): string | undefined {
  const ownImport = /\.[cm]?tsx?$/.test(move.path) && /\bfrom\s*['"](\.[^'"]*)/.exec(text)?.[1];
  if (!ownImport) return undefined;
  // The project's own imports show which ending it wants.
  const ending = /\.[cm]?[jt]sx?$/.exec(ownImport)?.[0] ?? '';
  const target = JSON.stringify(`./${wayTo(move).replace(/\.\w+$/, ending)}`);
  const exported = /\bexport\s+default\b/.test(text) ? ['*', '{ default }'] : ['*'];
  return exported.map((names) => `export ${names} from ${target};\n`).join('');
}

/** `tree` as it is, and then with a way to each moved file from where it was, so that old imports find the new code. */
export async function* withOldPaths(objects: GitObjects, tree: string, moves: Change[]): AsyncGenerator<string> {
  yield tree;
  const { cwd } = objects;
  const [links, forwarders] = [new Map<string, TreeEntry>(), new Map<string, TreeEntry>()];
  for (const move of moves) {
    links.set(move.oldPath, { mode: '120000', id: await writeBlob(cwd, wayTo(move)) });
    const forwarder = forwarderFor(move, await blobText(objects, move.after));
    if (forwarder) forwarders.set(move.oldPath, { mode: '100644', id: await writeBlob(cwd, forwarder) });
  }
  if (links.size > 0) yield editTree(cwd, tree, links);
  if (forwarders.size > 0) yield editTree(cwd, tree, new Map([...links, ...forwarders]));
}
