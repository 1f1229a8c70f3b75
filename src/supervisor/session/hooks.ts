import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentHooks } from '../../agent/agent.ts';
import type { Answer } from '../../agent/done-channel.ts';
import { ignoredWork } from '../../host/git/ignored.ts';
import type { Commit } from '../../host/git/objects.ts';
import { oneLine } from '../../host/text/text.ts';
import { languageOf } from '../../proof/syntax/languages.ts';
import { taskIdOf } from '../../units/unit.ts';
import type { Finding } from '../decide.ts';
import type { RunWith } from '../run.ts';
import { claimDone } from './done.ts';
import type { Assignment } from './prompt.ts';

interface Watch extends Assignment {
  /** The trees that the branch has had. */
  seenTrees: ReadonlySet<string>;
  judge(unit: string, head: Commit): Promise<Finding>;
}

interface SessionHooks extends AgentHooks {
  /** Whether the session was ended by a hook, so that the agent has done nothing since the supervisor last looked. */
  sawLastOfAgent(): boolean;
  /** Settles when no claim is being judged. */
  idle(): Promise<unknown>;
}

/** The hooks only save sessions and requests. They decide nothing: the supervisor judges again when the session is over. */
export function sessionHooks(run: RunWith<'journal' | 'work' | 'gates'>, watch: Watch): SessionHooks {
  const { branch, work, journal } = run;
  const { unit } = watch;
  // A plan or a set of tests can be valid before the agent has finished with it. A tick or a review is a claim to have.
  // But a tick that was there before the session claims nothing, unless a check stands behind it.
  const task = watch.plan?.tasks.find(({ id }) => id === taskIdOf(unit));
  const endsOnCommit =
    (task && !(task.done && task.check === undefined)) || (unit === 'verification' && run.ready.rules.review);
  const began = Date.now();
  const stoppedAt = new Set(watch.seenTrees);
  const accepted = Promise.withResolvers<void>();
  let claims: Promise<Answer | undefined> = Promise.resolve(undefined);
  let lookedAt = watch.head.id;
  let finding: Finding | undefined;
  let [busy, ended, doubtVoiced, reminded] = [false, false, false, false];

  /** Something that may be meant. It is said once, and then taken to be. */
  async function doubtAbout(verdict: Finding | undefined): Promise<string | undefined> {
    if (doubtVoiced || (verdict?.kind !== 'met' && verdict?.kind !== 'unmet')) return undefined;
    const ignored = (await ignoredWork(work.worktree)).filter(isNewSource);
    if (ignored.length > 0)
      return `git ignores these files, so they will not land: ${oneLine(ignored.join(', '))}\nIf they are part of the work, move them, or add them with \`git add --force\`.`;
    return verdict.kind === 'met' ? (verdict.doubt ?? (await forgottenFiles())) : undefined;
  }

  function isNewSource(path: string): boolean {
    const isSource = languageOf(path) !== undefined || task?.files.includes(path) === true;
    return isSource && statSync(join(work.worktree.path, path)).mtimeMs >= began;
  }

  /** `git commit -a` leaves new files out, and without a check nothing would miss them. */
  async function forgottenFiles(): Promise<string | undefined> {
    if (!task || task.files.length === 0 || !work.owned) return undefined;
    const forgotten = (await work.dirtyPaths()).filter((path) =>
      task.files.some((file) => (path.endsWith('/') ? file.startsWith(path) : file === path)),
    );
    if (forgotten.length === 0) return undefined;
    return `Files of this task are not committed: ${oneLine(forgotten.join(', '))}\nCommit them if they belong to the work.`;
  }

  /** The verdict, with any doubt as a reason to go on. */
  async function judgeWithDoubts(judged: string, head: Commit, known?: Finding): Promise<Finding> {
    const verdict = known ?? (await watch.judge(judged, head));
    const doubt = await doubtAbout(verdict);
    if (!doubt) return verdict;
    doubtVoiced = true;
    if (verdict.kind === 'unmet') return { ...verdict, why: `${verdict.why}\n${doubt}` };
    return { kind: 'unmet', why: `${doubt}\nIf all is as you meant it, change nothing.` };
  }

  /** Whatever goes wrong in a hook will go wrong again in the supervisor's own verdict, which can report it. */
  function failingOpen<T>(hook: (head: Commit) => Promise<T>, otherwise: T): () => Promise<T> {
    return () =>
      claims
        .then(() => branch.head())
        .then(hook)
        .catch((error: unknown) => {
          journal.log.warn({ err: error, unit }, 'a hook failed');
          return otherwise;
        });
  }

  return {
    sawLastOfAgent: () => ended,
    isBusy: () => busy,
    idle: () => claims,
    accepted: accepted.promise,

    done(claim) {
      const answer = claims.then(async (earlier) => {
        if (earlier?.accepted) return earlier;
        busy = true;
        const verdict = await claimDone(run, unit, claim, judgeWithDoubts);
        if (verdict.accepted) accepted.resolve();
        return verdict;
      });
      claims = answer.catch(() => undefined).finally(() => (busy = false));
      return answer;
    },

    afterTools: failingOpen(async (head) => {
      work.forget();
      const looks = endsOnCommit && head.id !== lookedAt && !(await claims)?.accepted;
      lookedAt = head.id;
      finding = looks ? await watch.judge(unit, head) : undefined;
      const met = finding?.kind === 'met' && !(await doubtAbout(finding));
      ended = met || finding?.kind === 'blocked' || (await claims)?.accepted === true;
      return ended;
    }, false),

    beforeStop: failingOpen(async (head) => {
      if (stoppedAt.has(head.tree)) {
        const forgot = !reminded && !(await claims) && work.owned && (await work.dirtyPaths()).length > 0;
        reminded = true;
        return forgot ? 'Your edits are not committed, so they do not count. Run `cplat done`.' : undefined;
      }
      stoppedAt.add(head.tree);
      const verdict = await judgeWithDoubts(unit, head, finding);
      if (verdict.kind !== 'unmet') return undefined;
      journal.record({ type: 'session.held', unit, why: oneLine(verdict.why.split('\n', 2).join(' '), 300) });
      return `The unit ${unit} is not done yet. ${verdict.why}\nThen run \`cplat done\`.`;
    }, undefined),
  };
}
