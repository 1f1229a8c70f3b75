import { join, posix } from 'node:path';
import { filesBelow, filesIn, SPECS } from './folders.ts';

const COMPANION = /^(?:tasks|spec|plan|design|proposal|requirements|bugfix|research|data-model|quickstart|prd)\.md$/i;
/** spec-kit's contracts and OpenSpec's changes to its specs. */
const COMPANION_FOLDERS = ['contracts', 'specs'];
const SHARED_FOLDERS = ['', 'docs'];

/** The documents that belong with a source file, which sessions get as context. */
export function siblingsOf(root: string, path: string): string[] {
  return documentsWith(root, path).filter((file) => file !== path);
}

function documentsWith(root: string, path: string): string[] {
  const { dir, base } = posix.parse(path);
  if (dir.startsWith(`${SPECS}/`)) return filesBelow(root, dir, 2);
  if (path.endsWith('.taskmaster/tasks/tasks.json')) {
    return filesBelow(root, posix.join(dir, '../docs'), 0).filter((file) => /prd[^/]*\.(?:md|txt)$/i.test(file));
  }
  const isShared = SHARED_FOLDERS.includes(dir);
  if (!(isShared ? /^tasks\.md$/i : COMPANION).test(base)) return [];
  const beside = filesIn(join(root, dir)).filter((name) => COMPANION.test(name));
  const below = isShared ? [] : COMPANION_FOLDERS.flatMap((name) => filesBelow(root, `${dir}/${name}`, 1));
  return [
    ...beside.map((name) => posix.join(dir, name)),
    ...below.filter((file) => /\.(?:md|ya?ml|json)$/i.test(file)),
  ];
}
