import { type Hunk, hunksOf, squeezed } from '../hunks.ts';
import type { Project } from '../subject.ts';
import { child, isFunction, parse, walk } from '../syntax/tree.ts';
import { type TestChange, testTextAt } from './test-changes.ts';

// Running the tests cannot show that one now asks for less than it did, as long as the code would pass both.

const ASSERTION =
  /\b(?:[aA]ssert\w*(?:\.\w+)*!?|expect\w*|require\.[A-Z]\w*|(?:\w*[eE]qual|throws|rejects|raises)|[tb]\.(?:Error|Fatal|Fail)\w*)\s*\(|^\s*assert\b|\.should\b/g;
const SKIP_MARK =
  /\b(?:it|test|describe)\.(?:skip|only|todo)\b|\bx(?:it|describe)\b|[@.](?:skip|xfail)\b|\.Skip\(|#\[ignore/;
const NOT_CODE = /^\s*(?:\/\/|#(?!\[)|\/?\*|import\b|from\b|use\b)/;

function codeIn(lines: string[]): string[] {
  return lines.filter((line) => !NOT_CODE.test(line));
}

function assertionsIn(lines: string[]): number {
  return lines.reduce((count, line) => count + (line.match(ASSERTION)?.length ?? 0), 0);
}

/** Whether a new function asserts and is never called: a test that lacks the name or the mark that its runner wants. */
export async function gainsIdleTest(path: string, before: string, now: string): Promise<boolean> {
  const root = assertionsIn(now.split('\n')) > assertionsIn(before.split('\n')) ? await parse(path, now) : undefined;
  return (root ? [...walk(root)] : []).filter(isFunction).some((node) => {
    const name = child(node, 'name')?.text;
    if (!name || /^(?:__|Benchmark|set_?up|tear_?down)/i.test(name) || before.includes(name)) return false;
    return now.split(name).length === 2 && assertionsIn(codeIn(node.text.split('\n'))) > 0;
  });
}

export interface Loss {
  /** Assertions that were taken out with none put in their place. */
  removed: number;
  /** Whether every assertion still stands somewhere, word for word. */
  intact: boolean;
  /** An added line that skips a test. */
  skip: string | undefined;
}

/** What each older test file has lost, by its old path. What has moved to another file is not lost. */
export async function lossesIn(project: Project, since: string, changes: TestChange[]) {
  const losses = new Map<string, Loss>();
  const older = changes.filter(({ before }) => before);
  if (older.length === 0) return losses;
  const hunksIn = new Map<TestChange, Hunk[]>();
  for (const change of changes) hunksIn.set(change, await hunksOf(project.objects, change));
  // Only an added line can be where another went: a twin that was there all along does not make up for it.
  const kept = squeezed(codeIn([...hunksIn.values()].flat().flatMap(({ added }) => added)));

  for (const change of older) {
    const tests = await testTextAt(project, since, change.oldPath);
    const goneFrom = ({ removed }: Hunk): number =>
      assertionsIn(codeIn(removed).filter((line) => tests.includes(line.trim()) && !kept.includes(squeezed([line]))));
    const hunks = hunksIn.get(change) ?? [];
    const lost = hunks.map((hunk) => ({ gone: goneFrom(hunk), added: assertionsIn(codeIn(hunk.added)) }));
    losses.set(change.oldPath, {
      removed: lost.reduce((sum, { gone, added }) => sum + Math.max(gone - added, 0), 0),
      intact: lost.every(({ gone }) => gone === 0),
      skip: codeIn(hunks.flatMap(({ added }) => added)).find((line) => SKIP_MARK.test(line) && !tests.includes(line)),
    });
  }
  return losses;
}
