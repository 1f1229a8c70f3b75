import { commonAncestor, isAncestor } from '../../host/git/run.ts';
import { Escalation, type RunFacts } from '../run.ts';
import type { History } from '../state/history.ts';

const UNAPPROVED = 'without an approval';

/** Someone other than cplat has put the run's work on the base. It may have been a session. */
export function unapprovedLanding({ id, started }: History, whole: boolean): Escalation {
  const { base, branch } = started;
  const ifMeant = whole ? `cplat approve ${id}` : `cplat resume ${id}`;
  return new Escalation(
    'decision',
    `${base} holds ${whole ? '' : 'commits of '}${branch}, ${UNAPPROVED}`,
    `See how they got there: git reflog ${base}\nIf you did not mean it, move ${base} back, then type: cplat resume ${id}\nIf you did: ${ifMeant}`,
  );
}

export function stoppedAsUnapproved({ escalation }: History): boolean {
  return escalation?.unit === 'land' && escalation.reason.endsWith(UNAPPROVED);
}

/** After an unconfined session. `before` is where the base stood when it began. */
export async function requireBaseApart({ branch, history }: RunFacts, before: string): Promise<void> {
  const { cwd } = branch.objects;
  const now = await branch.objects.commit(`refs/heads/${history.started.base}`);
  if (!now || now.id === before) return;
  const shared = await commonAncestor(cwd, now.id, `refs/heads/${branch.name}`);
  if (shared && !(await isAncestor(cwd, shared, before))) throw unapprovedLanding(history, false);
}
