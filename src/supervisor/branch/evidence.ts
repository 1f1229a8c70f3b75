import { GateRunner } from '../../gates/runner.ts';
import type { Commit } from '../../host/git/objects.ts';
import { testMatcher } from '../../proof/test-files.ts';
import type { Evidence } from '../../units/evidence.ts';
import { planPath } from '../../units/unit.ts';
import { forkOf, type RunWith } from '../run.ts';
import { gateLog, type WaitingSession } from '../state/gate-log.ts';

/** What it takes to judge a unit. */
export type Judging = RunWith<'journal' | 'gates'>;

const matchers = new WeakMap<object, (path: string) => boolean>();

/** What a unit's rule may look at, with the branch at `head`. */
export function evidenceFor(run: Judging, head: Commit, unit: string, session?: WaitingSession): Evidence {
  const { history, ready, branch } = run;
  const { spec } = history.started;
  const reviewWaived = history.skipped.has('verification') || history.reviewInherited;
  return {
    objects: branch.objects,
    head,
    spec: { path: spec.path, dir: spec.dir, parts: spec.parts, source: run.source },
    start: ready.commit,
    origin: ready.origin,
    freeze: history.freeze,
    testsFrozen: history.testsFrozen,
    everProven: history.everProven,
    lastSettled: history.lastSettled ?? ready.commit,
    derived: new Set(ready.derived),
    skipped: history.skipped,
    gates: ready.rules.gates,
    excused: history.excused,
    review: {
      wanted: ready.rules.review && !reviewWaived,
      begun: history.reviewBegun && !history.skipped.has('verification'),
    },
    isTest: matchers.getOrInsertComputed(ready, () => testMatcher(ready.rules.tests)),
    planAt: (commit) => branch.planAt(commit, planPath(spec.dir)),
    diff: (from, to) => branch.diff(from, to),
    forkPoint: () => forkOf(run, head),
    commits: async () => [...(await branch.log(ready.origin, head)).keys()],
    sessionsOf: (name) =>
      history.sessionsOf(name).map(({ started, ended }) => ({ from: started.commit, to: ended?.commit ?? head.id })),
    flagsAt: (name) => history.checkpoints.get(name)?.flags ?? [],
    async onTree(place, tree, work) {
      await using runner = new GateRunner(run.gates, {
        ...{ place, tree, commit: tree === head.tree ? head.id : undefined },
        log: gateLog(run.journal, unit, session),
        excuseBuild: history.excused.includes('build'),
      });
      return await work(runner);
    },
  };
}
