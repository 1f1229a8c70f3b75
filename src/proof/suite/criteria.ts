import { tryGit } from '../../host/git/run.ts';
import { mentions } from '../../host/text/mentions.ts';
import type { TestResult } from '../results/index.ts';
import { type TestRun, testsOf } from '../running/runs.ts';
import type { Project } from '../subject.ts';
import { testComments } from '../syntax/test-comments.ts';
import { declaredTests, testTextAt } from './test-changes.ts';

export const HOW_TO_NAME = 'Put each id in the name of the test that covers it, or in a comment on that test.';

/** Path → text, for the test files of a tree that mention any of the ids. */
export type Mentions = Map<string, string>;

/** Looks in `likely` first, and in the whole tree only for an id that is not there. */
export async function findMentions(project: Project, tree: string, ids: string[], likely: string[]): Promise<Mentions> {
  const found: Mentions = new Map();
  const search = async (paths: string[]): Promise<void> => {
    for (const path of paths) {
      const text = await testTextAt(project, tree, path);
      if (ids.some((id) => mentions(text, id))) found.set(path, text);
    }
  };
  if (ids.length > 0) await search(likely);
  const missing = ids.filter((id) => filesNaming(found, id).length === 0);
  if (missing.length === 0) return found;
  const patterns = missing.flatMap((id) => ['-e', id.match(/[\p{L}]+|\d+/gu)?.join('.\\{0,3\\}') ?? '^']);
  const { stdout } = await tryGit(project.objects.cwd, ['grep', '-lzIiG', ...patterns, tree]);
  await search(stdout.split('\0').flatMap((hit) => hit.slice(tree.length + 1) || []));
  return found;
}

export function filesNaming(found: Mentions, id: string): string[] {
  return [...found].filter(([, text]) => mentions(text, id)).map(([path]) => path);
}

/** A runner may know only the file that the build made of the test's own, or none. */
export function mayLieIn({ file }: Pick<TestResult, 'file'>, path: string): boolean {
  const stemOf = (name: string): string => name.replace(/^.*\/|\.\w+$/g, '');
  return file === undefined || stemOf(file) === stemOf(path);
}

/** The tests of a run that stand for a criterion, by their name or by a comment on them. */
export async function testsFor(id: string, run: TestRun | undefined, found: Mentions): Promise<TestResult[]> {
  const all = testsOf(run);
  const chosen = new Set(all.filter((test) => mentions(test.name, id)));
  for (const path of filesNaming(found, id)) {
    const text = found.get(path) ?? '';
    const own = all.filter((test) => mayLieIn(test, path));
    if (own.length > 0 && own.every((test) => chosen.has(test))) continue;
    const commentsOn = await testComments(path, text);
    for (const test of own) if (commentsOn(test.name).some((comment) => mentions(comment, id))) chosen.add(test);
  }
  return [...chosen];
}

/**
 * The files in which a criterion rests on a command's exit code: the runner names no tests, or the file is a
 * plain script, which has none to name.
 */
export function filesByExitCode(id: string, run: TestRun, found: Mentions): string[] {
  const { results, command } = run;
  const isScript = (path: string): boolean =>
    declaredTests(found.get(path) ?? '') === 0 &&
    (command.includes(path) ||
      (results.kind === 'named' && results.broken.some((each) => each.file && mayLieIn(each, path))));
  return filesNaming(found, id).filter((path) => results.kind === 'unnamed' || isScript(path));
}
