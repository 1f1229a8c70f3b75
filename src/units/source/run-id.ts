import { join, posix } from 'node:path';
import { holdsForeignRunFile, SPECS, sourcesIn, statOf } from './folders.ts';
import { shortHash, shortSlug } from './label.ts';

/** Where each tool keeps its list. No other path gets these short ids. */
const HOMES: [RegExp, string][] = [
  [/^docs\/specs\/([^/]+)\.md$/, '$1'],
  [/^specs\/(\d[^/]*)\/tasks\.md$/, '$1'],
  [/^\.kiro\/specs\/([^/]+)\/tasks\.md$/, 'kiro-$1'],
  [/^openspec\/changes\/([^/]+)\/tasks\.md$/, 'openspec-$1'],
  [/^\.taskmaster\/tasks\/tasks\.json$/, 'taskmaster'],
  [/^\.beads\/issues\.jsonl$/, 'beads'],
];
const COMMON_NAME = /^(?:tasks|spec|requirements|proposal|plan|prd|todo|fix_plan)$/i;

/** Safe in a git ref, as a folder name and as an argument. */
function isSafe(id: string): boolean {
  return /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u.test(id) && !/\.\.|\.$|\.lock$/.test(id) && Buffer.byteLength(id) <= 120;
}

/** A readable name, and a hash that tells the path from all others. */
export function hashedId(path: string, tag?: string): string {
  const { dir, name } = posix.parse(path);
  const folder = posix.basename(dir);
  const words = COMMON_NAME.test(name) ? `${shortSlug(folder, 36)} ${name}` : name;
  return `${shortSlug(`${words} ${tag ?? ''}`, 48) || 'spec'}-${shortHash(path.normalize() + (tag ?? ''))}`;
}

/** The run's id, and the folder for its plan.md and verification.md, for a file in the repository. */
export function homeOf(root: string, path: string, tag: string | undefined): { id: string; dir: string } {
  const folder = posix.dirname(path);
  if (tag === undefined && ownsFolder(root, path)) {
    const name = folder.slice(SPECS.length + 1);
    return { id: isSafe(name) ? name : hashedId(folder), dir: folder };
  }
  const [pattern, template] = HOMES.find(([home]) => home.test(path)) ?? [];
  const short = pattern && template ? path.replace(pattern, template) + (tag ? `-${tag}` : '') : '';
  const id = isSafe(short) && isFree(root, short, path) ? short : hashedId(path, tag);
  return { id, dir: `${SPECS}/${id}` };
}

function ownsFolder(root: string, path: string): boolean {
  const { dir, base } = posix.parse(path);
  if (!dir.startsWith(`${SPECS}/`)) return false;
  const sources = sourcesIn(join(root, dir), { specFirst: true });
  if (sources.length !== 1 || sources[0] !== base) return false;
  // Beside a lone spec.md, a plan.md that cplat cannot read is a mistake to report. Beside a tasks.md it is spec-kit's.
  const isOwnLayout = base.toLowerCase() === 'spec.md' && !statOf(join(root, dir, 'tasks.md'));
  return isOwnLayout || !holdsForeignRunFile(join(root, dir));
}

function isFree(root: string, id: string, path: string): boolean {
  const folder = join(root, SPECS, id);
  const flatSpec = `${SPECS}/${id}.md`;
  if (path !== flatSpec && statOf(join(root, flatSpec))) return false;
  return sourcesIn(folder, { specFirst: true }).length === 0 && !holdsForeignRunFile(folder);
}
