import { type Change, editTree, type TreeEntry, writeBlob } from '../../host/git/trees.ts';
import { blobText, squeezed } from '../hunks.ts';
import type { Project } from '../subject.ts';
import { inlineTests } from '../syntax/inline-tests.ts';
import { languageOf } from '../syntax/languages.ts';
import { isCaseFile } from './test-files.ts';

/** `inline` is for a source file whose embedded tests changed: the rest of that file is code. */
export type TestChange = Change & { inline: boolean };

/** Each pair of a removed and an added file is read and compared. */
const MOST_PAIRS = 400;
/** A move may cost a file an import. */
const LEAST_KEPT = 0.8;
const DECLARATION =
  /\b(?:it|test|specify)(?:(?:\.\w+)*\s*\(\s*['"`]| ['"]\w|\.each`)|\b(?:def|function) test|\bfunc Test|#\[(?:\w+::)*test\b|@Test\b|\[(?:Fact|Theory|Test)\b/g;

/** Roughly how many tests a text declares. A plain script that asserts as it goes has none. */
export function declaredTests(text: string): number {
  return text.match(DECLARATION)?.length ?? 0;
}

async function embeddedIn(path: string, text: string): Promise<string[]> {
  return (await inlineTests(path, text)).map(({ start, end }) => text.slice(start, end));
}

/** The part of a committed file that is tests. */
export async function testTextAt({ objects, isTest }: Project, commit: string, path: string): Promise<string> {
  if (!isTest(path) && languageOf(path) !== 'rust') return '';
  const text = (await objects.text(commit, path)) ?? '';
  return isTest(path) ? text : (await embeddedIn(path, text)).join('\n');
}

export async function testChanges(project: Project, from: string, to: string): Promise<TestChange[]> {
  const changes: TestChange[] = [];
  for (const change of await project.diff(from, to)) {
    const { path, oldPath } = change;
    if (project.isTest(path) || project.isTest(oldPath)) changes.push({ ...change, inline: false });
    else if ((await testTextAt(project, from, oldPath)) !== (await testTextAt(project, to, path)))
      changes.push({ ...change, inline: true });
  }
  return withMissedRenames(project, changes);
}

/** Git misses the rename of a file that has also doubled in size, or been reformatted. Its lines give it away. */
async function withMissedRenames({ objects }: Project, changes: TestChange[]): Promise<TestChange[]> {
  const cases = changes.filter(({ path, inline }) => !inline && isCaseFile(path));
  const [removed, added] = [cases.filter(({ after }) => !after), cases.filter(({ before }) => !before)];
  if (removed.length * added.length > MOST_PAIRS) return changes;
  const result = new Set(changes);
  for (const gone of removed) {
    const lines = (await blobText(objects, gone.before))
      .split('\n')
      .map((line) => squeezed([line]))
      .filter(Boolean);
    for (const heir of added.filter((change) => result.has(change))) {
      const text = squeezed([await blobText(objects, heir.after)]);
      if (lines.filter((line) => text.includes(line)).length <= LEAST_KEPT * lines.length) continue;
      result.delete(gone);
      result.delete(heir);
      result.add({ ...heir, oldPath: gone.path, before: gone.before });
      break;
    }
  }
  return [...result];
}

/** A new file of cases leaves the old ones alone only where each file has a process or a scope to itself. */
export function canAlterOldTests({ path, before, inline }: TestChange): boolean {
  return before !== undefined || (!inline && (!isCaseFile(path) || /\.(go|py|rb)$/.test(path)));
}

/** The changed files of cases, if a run of these alone would hold all that changed. */
export function changedCaseFiles(changes: TestChange[]): string[] | undefined {
  const files = changes.filter(({ path, after }) => after && isCaseFile(path)).map(({ path }) => path);
  return files.length > 0 && !changes.some(({ inline }) => inline) ? files : undefined;
}

/** `code` with the embedded tests of another version in place of its own. Those that it lacks go to its end. */
export async function withInlineTests(path: string, code: string, testsFrom: string): Promise<string> {
  const headerOf = (item: string): string => /^[^{;(]*/.exec(item.replace(/#\[.*?\]/gs, ''))?.[0].trim() ?? '';
  const unplaced = await embeddedIn(path, testsFrom);
  let [result, done] = ['', 0];
  for (const { start, end } of await inlineTests(path, code)) {
    const match = unplaced.findIndex((item) => headerOf(item) === headerOf(code.slice(start, end)));
    result += code.slice(done, start) + (match < 0 ? '' : unplaced.splice(match, 1).join());
    done = end;
  }
  return result + code.slice(done) + unplaced.map((item) => `\n${item}\n`).join('');
}

/** `tree`, the `before` side of these changes, with the tests of their `after` side and its own code. */
export async function withTestsOf({ objects, isTest }: Project, tree: string, changes: TestChange[]): Promise<string> {
  const edits = new Map<string, TreeEntry | undefined>();
  for (const { oldPath, inline } of changes) if (!inline && isTest(oldPath)) edits.set(oldPath, undefined);
  for (const { path, oldPath, before, after, inline } of changes) {
    if (!inline && isTest(path)) edits.set(path, after);
    if (!inline || !before) continue;
    const text = await withInlineTests(path, await blobText(objects, before), await blobText(objects, after));
    edits.set(oldPath, { mode: before.mode, id: await writeBlob(objects.cwd, text) });
  }
  return editTree(objects.cwd, tree, edits);
}

export function reversed({ path, oldPath, before, after, inline }: TestChange): TestChange {
  return { path: oldPath, oldPath: path, before: after, after: before, inline };
}
