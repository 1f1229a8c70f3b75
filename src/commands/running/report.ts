import { git } from '../../host/git/run.ts';
import type { CommittedWork } from '../../host/git/task-worktree.ts';
import { WorktreeManager } from '../../host/git/worktree-manager.ts';
import { dollars, duration, indent, plural, shellQuote } from '../../host/text/text.ts';
import type { PipelineEnded } from '../../pipeline/record.ts';
import type { Screen } from '../screen.ts';

const HEADLINES: Record<Exclude<PipelineEnded['outcome'], 'approved' | 'flagged'>, string> = {
  failed: 'Failed its gates',
  denied: 'Denied',
  skipped: 'Skipped',
  quit: 'Not approved',
  error: 'Stopped',
  interrupted: 'Interrupted',
};

export const isKept = ({ outcome }: PipelineEnded): boolean => outcome === 'approved' || outcome === 'flagged';

/** Undefined when there is nothing to merge. `switchTo` is the base, where that is not the branch checked out. */
export function mergeCommand(
  entry: PipelineEnded,
  work: CommittedWork | undefined,
  switchTo: string | undefined,
): string | undefined {
  if (!isKept(entry) || !work?.changed.length) return undefined;
  return `${switchTo ? `git switch ${shellQuote(switchTo)} && ` : ''}git merge --no-edit ${entry.branch}`;
}

/** git refuses to remove what `copy` and `setup` made, unless it is ignored. `--force` would drop later edits too. */
export async function removeCommand(root: string, { worktree = '', branch }: PipelineEnded): Promise<string> {
  const inTheWay = await git(worktree, ['ls-files', '--others', '--exclude-standard', '--directory']);
  const hidden = inTheWay && new WorktreeManager(root).open(worktree)?.excludeFile;
  const config = hidden ? ` -c core.excludesFile=${shellQuote(hidden)}` : '';
  return `git${config} worktree remove ${shellQuote(worktree)} && git branch -d ${branch}`;
}

export function report(
  screen: Screen,
  entry: PipelineEnded,
  work: CommittedWork | undefined,
  merge: string | undefined,
): void {
  const { outcome, worktree, ref, reason, message, usd = 0 } = entry;
  const cost = `${duration(entry.durationMs)}, ${dollars(usd)}`;
  if (message) screen.line(`${indent(message)}\n`);
  if (outcome === 'flagged')
    screen.line(`Not proved: read the report above before you merge (${cost}).`, ['yellow', '!']);
  else if (outcome !== 'approved') screen.line(`${HEADLINES[outcome]} (${cost}).`, ['red', '✗']);
  else if (!merge) screen.line(`The session changed nothing, so there is nothing to merge (${cost}).`, ['yellow', '!']);
  else {
    const proof = entry.gates?.length ? `${entry.gates.map(({ name }) => name).join(', ')} passed` : 'no gates to run';
    screen.line(`Ready to merge: ${plural(work?.changed.length ?? 0, 'file')} changed, ${proof} (${cost}).`, [
      'green',
      '✓',
    ]);
  }
  if (reason && outcome !== 'interrupted') screen.line(indent(reason));
  if (worktree) screen.line(`Worktree: ${worktree}`);
  if (merge) screen.line(`Merge it:\n  ${merge}`);
  if (ref) screen.line(`The work is saved. Get it back:\n  git branch ${entry.run} ${ref}`);
}
