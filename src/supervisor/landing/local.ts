import { isAncestor } from '../../host/git/run.js';
import { withLock } from '../../host/lock.js';
import { droppedFromBase } from '../rewritten.js';
import { Escalation, type Run } from '../run.js';
import { fastForward } from './fast-forward.js';
import type { Landing } from './landing.js';
import { compareWithBase, mergeBase, openConflicts } from './merge-base.js';

/** Lands by fast-forwarding the base in this repository. Nothing is pushed. */
export function localLanding(run: Run): Landing {
  const { history, branch, ready, manager } = run;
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
      if (landed) return { kind: 'met', landed };
      if (history.command === 'build') return { kind: 'ready' };
      return (await droppedFromBase(run, head, base)) ?? compareWithBase(run, head, base);
    },

    catchUp: async (head) => mergeBase(run, head, await baseCommit()),

    prepareSession: async (head) => openConflicts(run, head, await baseCommit()),

    land: (head) =>
      withLock(
        manager.repository.stateDir,
        'landing',
        async () => {
          const base = await baseCommit();
          return (await isAncestor(cwd, base, head.id)) ? fastForward(run, base, head.id) : { kind: 'moved' };
        },
        run.signal,
      ),
  };
}
