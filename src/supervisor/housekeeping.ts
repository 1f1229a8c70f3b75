import type { Commit } from '../host/git/objects.ts';
import type { RunEvent } from '../ledger/run-events.ts';
import type { DueCommit } from './branch/due-commits.ts';
import { commitFiles } from './branch/own-commit.ts';
import { passThroughHook } from './branch/pre-commit.ts';
import { undoAmendOfBase } from './branch/rewritten.ts';
import type { RunWith } from './run.ts';
import { redGatesAt } from './start/preflight.ts';

/** cplat's own commits and repairs. Each is found from the ledger and the branch alone, so a crash repeats none. */
export type Housekeeping =
  | { do: 'return-to-branch' }
  | { do: 'undo-amend'; head: Commit }
  | { do: 'record'; events: RunEvent[] }
  | { do: 'try-base'; commit: string }
  | { do: 'hook'; unit: string; head: Commit }
  | { do: 'set-aside'; what: string }
  | { do: 'commit'; commit: DueCommit; head: Commit };

export async function doHousekeeping(run: RunWith<'journal' | 'work' | 'gates'>, job: Housekeeping): Promise<void> {
  const { journal, work } = run;
  switch (job.do) {
    case 'return-to-branch':
      return work.returnToBranch();
    case 'undo-amend':
      return undoAmendOfBase(run, job.head);
    case 'record':
      for (const event of job.events) journal.record(event);
      return;
    case 'try-base': {
      const red = (await redGatesAt(run, job.commit, 'verification')).map(({ name }) => name);
      return journal.record({ type: 'base.tried', commit: job.commit, red });
    }
    case 'hook':
      return passThroughHook(run, job.unit, job.head);
    case 'set-aside':
      return work.setAside(job.what);
    case 'commit': {
      const { purpose, unit, files, setAside } = job.commit;
      if (setAside) await work.setAside(setAside);
      if (files.size > 0) await commitFiles(work, job.commit, run.gates.options);
      return journal.record({
        type: 'commit',
        purpose,
        unit,
        parent: job.head.id,
        commit: (await run.branch.head()).id,
      });
    }
  }
}
