import type { GitObjects } from '../host/git/objects.ts';
import { git } from '../host/git/run.ts';
import type { Change, TreeEntry } from '../host/git/trees.ts';

/** Lines that took the place of others. */
export interface Hunk {
  removed: string[];
  added: string[];
  /** Where `added` begins, counted from 1. */
  line: number;
}

export async function blobText(objects: GitObjects, entry: TreeEntry | undefined): Promise<string> {
  return (entry && (await objects.read(entry.id))?.bytes.toString()) ?? '';
}

/** A line that was only indented anew, or given another ending, has not changed. */
export async function hunksOf(objects: GitObjects, { before, after }: Change): Promise<Hunk[]> {
  if (before?.id === after?.id || [before?.mode, after?.mode].includes('160000')) return [];
  if (!before || !after) {
    const lines = (await blobText(objects, before ?? after)).split('\n');
    return [{ removed: before ? lines : [], added: after ? lines : [], line: 1 }];
  }
  const options = ['--no-ext-diff', '--no-textconv', '--text', '--patience', '-w', '-U0', '--inter-hunk-context=0'];
  const patch = await git(objects.cwd, ['diff', ...options, before.id, after.id]);
  return patch
    .split(/\n(?=@@ )/)
    .slice(1)
    .map((hunk) => {
      const [header = '', ...lines] = hunk.split('\n');
      const marked = (mark: string): string[] => lines.filter((line) => line[0] === mark).map((line) => line.slice(1));
      return { removed: marked('-'), added: marked('+'), line: Number(/\+(\d+)/.exec(header)?.[1]) };
    });
}

/** Equal for two texts that only a formatter has made differ. */
export function squeezed(lines: string[]): string {
  return lines.join('').replace(/[\s;,'"`]/g, '');
}
