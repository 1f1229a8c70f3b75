import { shellQuote, shortSha } from '../../host/text/text.ts';
import { languageOf, unformatted } from '../../proof/gate-changes/lexer.ts';
import type { Evidence } from '../evidence.ts';
import { inlineTests } from './rust-tests.ts';
import { blobText, testChanges } from './test-changes.ts';

/**
 * What to say to an agent whose task rewrote a frozen test. The edit may be right, so it refuses nothing. But a wrong one
 * is mended in one more request now, where a flag would keep the run waiting until the morning.
 */
export async function doubtAboutEditedTests(evidence: Evidence): Promise<string | undefined> {
  const { freeze, lastSettled, head } = evidence;
  if (!freeze || !evidence.testsFrozen) return undefined;
  const rewritten: string[] = [];
  for (const { path, before, after, inline } of await testChanges(evidence, freeze.commit, head.id)) {
    if (!before || !after || (await evidence.objects.file(lastSettled, path))?.id === after.id) continue;
    const language = languageOf(path);
    const [was = '', now = ''] = [await blobText(evidence, before), await blobText(evidence, after)].map((text) =>
      inline ? inlineTests(text) : text,
    );
    if (language && unformatted(now, language) === unformatted(was, language)) continue;
    const kept = new Set(now.split('\n').map((line) => line.trim()));
    if (was.split('\n').some((line) => line.trim() && !kept.has(line.trim()))) rewritten.push(shellQuote(path));
  }
  if (rewritten.length === 0) return undefined;
  const paths = rewritten.slice(0, 20).join(' ');
  return [
    `This task changed lines of frozen tests: git diff ${shortSha(freeze.commit)} HEAD -- ${paths}`,
    'If your code fails them as they were, the run cannot land until a person has looked. Hold the old test against the spec. If it was right, restore it, change the code, and commit. If your edit is right, just stop.',
  ].join('\n');
}
