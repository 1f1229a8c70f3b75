import type { Commit } from '../../host/git/objects.ts';
import { TestRunner } from '../../proof/running/test-runner.ts';
import { ProofStore } from '../../proof/stored.ts';
import { mutantSettings } from '../../proof/subject.ts';
import { testMatcher } from '../../proof/suite/test-files.ts';
import { type Evidence, isPaperwork } from '../../units/evidence.ts';
import { planPath } from '../../units/unit.ts';
import { forkOf, type RunWith } from '../run.ts';
import { gateLog, type WaitingSession } from '../state/gate-log.ts';
import { gatesAt } from './gates-at.ts';

/** What it takes to judge a unit. */
export type Judging = RunWith<'journal' | 'gates'>;

const matchers = new WeakMap<object, (path: string) => boolean>();

/** What a unit's rule may look at, with the branch at `head`. */
export function evidenceFor(run: Judging, head: Commit, unit: string, session?: WaitingSession): Evidence {
  const { history, ready, branch } = run;
  const { spec } = history.started;
  const gates = gatesAt(run, head.tree);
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
    gates,
    gatesAreNew: ready.rules.gatesPending ?? false,
    excused: history.excused,
    review: {
      wanted: ready.rules.review && !reviewWaived,
      begun: history.reviewBegun && !history.skipped.has('verification'),
    },
    isTest: matchers.getOrInsertComputed(ready, () => testMatcher(ready.rules.tests)),
    isPaperwork: (path) => isPaperwork(spec, path),
    mutants: mutantSettings(ready.rules, run.gates.checkouts.manager.isConfined),
    proofs: new ProofStore(run.journal.dir, run.journal.secrets),
    onProgress: (activity) => (session ? session.show(activity) : run.journal.show({ unit, activity })),
    codeOf: (tree) => run.gates.memory.codeOf(tree),
    checkpointOf: (name) => history.checkpoints.get(name)?.commit,
    planAt: (commit) => branch.planAt(commit, planPath(spec.dir)),
    diff: (from, to) => branch.diff(from, to),
    forkPoint: () => forkOf(run, head),
    commits: async () => [...(await branch.log(ready.origin, head)).keys()],
    sessionsOf: (name) =>
      history.sessionsOf(name).map(({ started, ended }) => ({ from: started.commit, to: ended?.commit ?? head.id })),
    lastHold: (name) => history.sessionsOf(name).at(-1)?.held?.why,
    flagsAt: (name) => history.checkpoints.get(name)?.flags ?? [],
    async onTree(place, tree, work, offline) {
      await using runner = new TestRunner(
        { ...run.gates, commands: gates },
        {
          ...{ place, tree, offline, commit: tree === head.tree ? head.id : undefined },
          log: offline ? undefined : gateLog(run.journal, unit, session),
          excuseBuild: history.excused.includes('build'),
        },
      );
      return await work(runner);
    },
  };
}
