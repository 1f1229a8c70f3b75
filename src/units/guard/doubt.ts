import { shellQuote, shortSha } from '../../host/text/text.ts';
import { squeezed } from '../../proof/hunks.ts';
import { revisionOf } from '../../proof/suite/older-tests.ts';
import { testChanges, testTextAt } from '../../proof/suite/test-changes.ts';
import type { Evidence } from '../evidence.ts';
import { revisionsIn } from './frozen.ts';

/**
 * What to say to an agent whose task rewrote a frozen test. The edit may be right, so it refuses nothing. But a wrong one
 * is mended in one more request now, where a flag would keep the run waiting until the morning.
 */
export async function doubtAboutEditedTests(evidence: Evidence): Promise<string | undefined> {
  const { freeze, lastSettled, head } = evidence;
  if (!freeze || !evidence.testsFrozen) return undefined;
  const rewritten: string[] = [];
  for (const { path, oldPath, before, after } of await testChanges(evidence, freeze.commit, head.id)) {
    if (!before || !after || (await evidence.objects.file(lastSettled, path))?.id === after.id) continue;
    if (revisionOf(await revisionsIn(evidence), oldPath)) continue;
    const now = squeezed([await testTextAt(evidence, head.id, path)]);
    const lines = (await testTextAt(evidence, freeze.commit, oldPath)).split('\n');
    if (lines.some((line) => !now.includes(squeezed([line])))) rewritten.push(shellQuote(path));
  }
  if (rewritten.length === 0) return undefined;
  const paths = rewritten.slice(0, 20).join(' ');
  return [
    `This task changed lines of frozen tests: git diff ${shortSha(freeze.commit)} HEAD -- ${paths}`,
    'If your code fails them as they were, the run cannot land until a person has looked. Hold the old test against the spec. If it was right, restore it, change the code, and commit. If your edit is right, just stop.',
  ].join('\n');
}
