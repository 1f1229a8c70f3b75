import { posix } from 'node:path';
import { codeOnly, languageOf } from '../../proof/gate-changes/lexer.ts';
import type { Version } from '../../proof/gate-changes/runner-settings.ts';
import { testNames } from './skip-markers.ts';

interface Move {
  oldPath: string;
  path: string;
}

/** A move may cost a file an import, or a formatter some brackets. */
const LEAST_KEPT = 0.9;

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

export function wayTo({ oldPath, path }: Move): string {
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

function sizeOf({ path, text }: Version): number {
  const language = languageOf(path);
  return (language ? codeOnly(text, language) : text).replace(/[\s;]/g, '').length;
}

/** Whether these files have all the tests of `old`, and not their names alone. */
export function carryOn(old: Version, files: Version[]): boolean {
  const names = new Set(testNames(old.path, old.text));
  const missing = new Set(names);
  let size = 0;
  for (const file of files) {
    const shared = testNames(file.path, file.text).filter((name) => names.has(name));
    for (const name of shared) missing.delete(name);
    if (shared.length > 0) size += sizeOf(file);
  }
  return names.size > 0 && missing.size === 0 && size >= LEAST_KEPT * sizeOf(old);
}
