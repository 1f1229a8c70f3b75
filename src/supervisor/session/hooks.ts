import type { AgentHooks } from '../../agent/agent.ts';
import type { Commit } from '../../host/git/objects.ts';
import { oneLine } from '../../host/text/text.ts';
import type { Plan } from '../../units/plan/plan.ts';
import { taskIdOf } from '../../units/unit.ts';
import type { Finding } from '../decide.ts';
import type { RunWith } from '../run.ts';

interface Watch {
  unit: string;
  /** Where the session starts. */
  head: Commit;
  plan: Plan | undefined;
  /** The trees that the branch has had. */
  seenTrees: ReadonlySet<string>;
  judge(head: Commit): Promise<Finding>;
}

interface SessionHooks extends AgentHooks {
  /** Whether the session was ended by a hook, so that the agent has done nothing since the supervisor last looked. */
  sawLastOfAgent(): boolean;
}

/** The hooks only save sessions and requests. They decide nothing: the supervisor judges again when the session is over. */
export function sessionHooks(
  run: RunWith<'journal' | 'work'>,
  { unit, head: start, plan, seenTrees, judge }: Watch,
): SessionHooks {
  const { branch, work, journal } = run;
  // A plan or a set of tests can be valid before the agent has finished with it. A tick or a review is a claim to have.
  // But a tick that was there before the session claims nothing, unless a check stands behind it.
  const task = plan?.tasks.find(({ id }) => id === taskIdOf(unit));
  const endsOnClaim =
    (task && !(task.done && task.check === undefined)) || (unit === 'verification' && run.ready.rules.review);
  const stoppedAt = new Set(seenTrees);
  let lookedAt = start.id;
  let finding: Finding | undefined;
  let ended = false;
  let doubtVoiced = false;
  const doubtIn = (verdict: Finding | undefined): string | undefined =>
    verdict?.kind === 'met' && !doubtVoiced ? verdict.doubt : undefined;

  async function look(head: Commit): Promise<Finding | undefined> {
    lookedAt = head.id;
    const verdict = await judge(head);
    return verdict.kind === 'met' ? { ...verdict, doubt: verdict.doubt ?? (await forgottenFiles()) } : verdict;
  }

  /** `git commit -a` leaves new files out, and without a check nothing would miss them. */
  async function forgottenFiles(): Promise<string | undefined> {
    if (!task || task.files.length === 0 || !run.work.owned) return undefined;
    const forgotten = (await run.work.dirtyPaths()).filter((path) =>
      task.files.some((file) => (path.endsWith('/') ? file.startsWith(path) : file === path)),
    );
    if (forgotten.length === 0) return undefined;
    return `Files of this task are not committed: ${oneLine(forgotten.join(', '))}\nCommit them if they belong to the work. If not, just stop.`;
  }

  /** Whatever goes wrong in a hook will go wrong again in the supervisor's own verdict, which can report it. */
  function failingOpen<T>(hook: (head: Commit) => Promise<T>, otherwise: T): () => Promise<T> {
    return () =>
      branch
        .head()
        .then(hook)
        .catch((error: unknown) => {
          journal.log.warn({ err: error, unit }, 'a hook failed');
          return otherwise;
        });
  }

  return {
    sawLastOfAgent: () => ended,
    done: async () => ({ accepted: false, text: 'Commit your work.' }),
    isBusy: () => false,
    accepted: new Promise(() => {}),

    afterTools: failingOpen(async (head) => {
      work.forget();
      finding = endsOnClaim && head.id !== lookedAt ? await look(head) : undefined;
      ended = (finding?.kind === 'met' && !doubtIn(finding)) || finding?.kind === 'blocked';
      return ended;
    }, false),

    beforeStop: failingOpen(async (head) => {
      if (stoppedAt.has(head.tree)) return undefined;
      stoppedAt.add(head.tree);
      const verdict = (head.id === lookedAt && finding) || (await look(head));
      const doubt = doubtIn(verdict);
      const why = verdict?.kind === 'unmet' ? verdict.why : doubt?.split('\n', 1)[0];
      if (!why) return undefined;
      doubtVoiced ||= doubt !== undefined;
      journal.record({ type: 'session.held', unit, why: oneLine(why.split('\n', 2).join(' '), 300) });
      return doubt ?? `The unit ${unit} is not done yet. ${why}\nMend that, and commit.`;
    }, undefined),
  };
}
