import type { VerifyAndCleanResult } from '../gates/verify.ts';
import { buildRepoMap, minifiedTree } from '../host/git/repo-map.ts';
import type { TaskPlace } from '../host/git/task-worktree.ts';
import { firstFew, oneLine, plural, shellQuote, shortSha } from '../host/text/text.ts';

const MOST_PATHS = 10;

/** The map is of the worktree: given the repository's own path, an agent would edit the operator's checkout. */
export async function withRepoMap(cwd: string, prompt: string): Promise<string> {
  const words = prompt.match(/[\w@./-]+/g) ?? [];
  const near = words.filter((word) => word.includes('/')).slice(0, MOST_PATHS);
  return `Repository map:\n${minifiedTree(await buildRepoMap(cwd, { near }))}\n\n${prompt}`;
}

export function approvalSummary({ name, path, origin }: TaskPlace, verify: VerifyAndCleanResult): string {
  const { changed, steps, commit } = verify;
  return [
    `\n${oneLine(name)}`,
    `  passed: ${steps.map((step) => step.name).join(', ') || 'there are no gates'}`,
    `  ${plural(changed.length, 'file')} changed`,
    ...firstFew(changed, MOST_PATHS).map((line) => `    ${oneLine(line)}`),
    `  read it: git -C ${shellQuote(path)} diff ${shortSha(origin)} ${shortSha(commit)}`,
    'allow keeps the worktree, unmerged; the others save the work and wipe it.',
  ].join('\n');
}
