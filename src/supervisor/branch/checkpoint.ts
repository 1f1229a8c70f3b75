import type { Commit } from '../../host/git/objects.ts';
import { git } from '../../host/git/run.ts';
import type { Verdict } from '../../units/verdict.ts';
import type { RunWith } from '../run.ts';

export async function recordCheckpoint(
  run: RunWith<'journal'>,
  unit: string,
  verdict: Extract<Verdict, { kind: 'met' }>,
  head: Commit,
): Promise<void> {
  const { journal, history, branch, ready } = run;
  const { skipped, flags, proven, landed } = verdict;
  if (unit === 'red-tests' && (proven || !history.freeze)) {
    await git(branch.objects.cwd, ['update-ref', `refs/cplat/${history.id}/freeze`, head.id]);
    journal.record({ type: 'freeze', commit: head.id, proven: proven ?? [] });
  }
  const derived =
    (ready.derived.includes(unit) && unit !== 'verification' && history.sessionsOf(unit).length === 0) || undefined;
  journal.record({ type: 'checkpoint', unit, commit: head.id, tree: head.tree, skipped, derived, flags, landed });
}
