import { isAncestor } from '../../host/git/run.ts';
import { lock } from '../../host/process/lock.ts';
import { droppedFromBase } from '../branch/rewritten.ts';
import { Escalation, type Run } from '../run.ts';
import { fastForward } from './fast-forward.ts';
import type { Landing } from './landing.ts';
import { compareWithBase, mergeIn, openConflicts } from './merge-in.ts';
import { landedSquash, squash } from './squash.ts';
import { unapprovedLanding } from './unapproved.ts';

/** Lands by fast-forwarding the base in this repository. Nothing is pushed. */
export function localLanding(run: Run): Landing {
  const { history, branch, ready, repository } = run;
  const { cwd } = branch.objects;

  async function baseCommit(): Promise<string> {
    const base = await branch.objects.commit(run.baseRef);
    if (base) return base.id;
    const name = history.started.base;
    throw new Escalation(
      'environment',
      `the base branch ${name} no longer exists`,
      `Make it again: git branch ${name} ${ready.origin}`,
    );
  }

  return {
    async observe(head) {
      const base = await baseCommit();
      const landed = base === head.id || (base !== ready.origin && (await isAncestor(cwd, head.id, base)));
      if (landed && head.id !== ready.commit && history.approval?.verdict !== 'allow')
        throw unapprovedLanding(history, true);
      if (landed || (await landedSquash(run, base))) return { kind: 'met', landed: true };
      if (history.command === 'build') return { kind: 'ready' };
      return (await droppedFromBase(run, head, base)) ?? compareWithBase(run, head, base);
    },

    catchUp: async (head) => mergeIn(run, head, await baseCommit()),

    prepareSession: async (head) => openConflicts(run, head, await baseCommit()),

    async land(head) {
      using _ = await lock(repository.stateDir, 'landing', run.signal);
      const base = await baseCommit();
      if (!(await isAncestor(cwd, base, head.id))) return { kind: 'moved' };
      return await fastForward(run, base, history.options.squash ? await squash(run, head, base) : head.id);
    },
  };
}
