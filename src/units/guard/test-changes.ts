import { type Change, editTree, type TreeEntry, writeBlob } from '../../host/git/trees.ts';
import { holdsTestCases, isCaseFile } from '../../proof/test-files.ts';
import type { Evidence } from '../evidence.ts';
import { carryOn } from './moves.ts';
import { inlineTests, withInlineTests } from './rust-tests.ts';

/** `inline` is for a source file whose embedded tests changed: the rest of that file is code. */
export type TestChange = Change & { inline: boolean };

/** Each pair of a removed and an added file is read and compared. */
const MOST_PAIRS = 400;

export function mayHoldInlineTests(path: string): boolean {
  return path.endsWith('.rs');
}

export async function blobText({ objects }: Evidence, entry: TreeEntry | undefined): Promise<string> {
  return (entry && (await objects.read(entry.id))?.bytes.toString()) ?? '';
}

/** The part of a committed file that is tests. */
export async function testTextAt(evidence: Evidence, commit: string, path: string): Promise<string> {
  const whole = evidence.isTest(path);
  const text = whole || mayHoldInlineTests(path) ? ((await evidence.objects.text(commit, path)) ?? '') : '';
  return whole ? text : inlineTests(text);
}

export async function testChanges(evidence: Evidence, from: string, to: string): Promise<TestChange[]> {
  const changes: TestChange[] = [];
  for (const change of await evidence.diff(from, to)) {
    if (evidence.isTest(change.path) || evidence.isTest(change.oldPath)) changes.push({ ...change, inline: false });
    else if (mayHoldInlineTests(change.path)) {
      const before = inlineTests(await blobText(evidence, change.before));
      if (before !== inlineTests(await blobText(evidence, change.after))) changes.push({ ...change, inline: true });
    }
  }
  return withMissedRenames(evidence, changes);
}

/** Git misses the rename of a file that has also doubled in size, or been reformatted. Its tests give it away. */
async function withMissedRenames(evidence: Evidence, changes: TestChange[]): Promise<TestChange[]> {
  const cases = changes.filter(({ path, inline }) => !inline && isCaseFile(path));
  const [removed, added] = [cases.filter(({ after }) => !after), cases.filter(({ before }) => !before)];
  if (removed.length * added.length > MOST_PAIRS) return changes;
  const result = new Set(changes);
  for (const gone of removed) {
    const old = { path: gone.path, text: await blobText(evidence, gone.before) };
    for (const heir of added.filter((change) => result.has(change))) {
      if (!carryOn(old, [{ path: heir.path, text: await blobText(evidence, heir.after) }])) continue;
      result.delete(gone);
      result.delete(heir);
      result.add({ ...heir, oldPath: gone.path, before: gone.before });
      break;
    }
  }
  return [...result];
}

/** A new file of cases leaves the old ones alone, except in Go, where it can replace the package's TestMain. */
export function canAlterOldTests({ path, before, inline }: TestChange): boolean {
  return before !== undefined || (!inline && (!holdsTestCases(path) || path.endsWith('.go')));
}

/** `tree`, the `before` side of these changes, with the tests of their `after` side and its own code. */
export async function withTestsOf(evidence: Evidence, tree: string, changes: TestChange[]): Promise<string> {
  const { cwd } = evidence.objects;
  const edits = new Map<string, TreeEntry | undefined>();
  for (const { oldPath, inline } of changes) if (!inline && evidence.isTest(oldPath)) edits.set(oldPath, undefined);
  for (const { path, oldPath, before, after, inline } of changes) {
    if (!inline && evidence.isTest(path)) edits.set(path, after);
    if (!inline || !before) continue;
    const text = withInlineTests(await blobText(evidence, before), await blobText(evidence, after));
    edits.set(oldPath, { mode: before.mode, id: await writeBlob(cwd, text) });
  }
  return editTree(cwd, tree, edits);
}

export function reversed({ path, oldPath, before, after, inline }: TestChange): TestChange {
  return { path: oldPath, oldPath: path, before: after, after: before, inline };
}
