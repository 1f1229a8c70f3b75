import { randomUUID } from 'node:crypto';
import { runSession } from '../../agent/session.ts';
import { Transcript } from '../../agent/transcript.ts';
import { explainConfinedFailure } from '../../gates/confined-failure.ts';
import { Setup } from '../../gates/setup.ts';
import type { Config } from '../../host/config/config.ts';
import { modelChoice } from '../../host/config/per-unit.ts';
import { Refusal } from '../../host/errors.ts';
import { describeLeak, findLeak } from '../../host/git/leaks.ts';
import type { TaskWorktree } from '../../host/git/task-worktree.ts';
import { describeFailure } from '../../host/process/step.ts';
import { dollars, oneLine } from '../../host/text/text.ts';
import type { Budget } from '../../ledger/run-events.ts';
import { ENDINGS } from '../../supervisor/state/endings.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import type { Screen } from '../screen.ts';
import { describeGates, describeSaved } from '../shipping/banner.ts';

interface SessionSettings {
  store: RunStore;
  config: Config;
  model: string | undefined;
  budget: Budget;
  screen: Screen;
  signal: AbortSignal;
}

function guidanceFor({ gates }: Config): string {
  return [
    'You are working unattended on one task, in a git worktree of its own. Nobody will answer a question: decide for yourself, and go on.',
    '- Stay in this worktree and on its branch. Do not push. Whatever you leave here is committed for you, so remove scratch files.',
    '- There is one attempt: if a gate fails when you stop, the work is set aside. Run the gates first, and never weaken a test to pass them.',
    '- Add a test, with more than one example, for what you change: cplat breaks your code in small ways to see that a test notices.',
    `The project's gates:\n${describeGates({ ...gates })}`,
  ].join('\n');
}

/** The agent of `cplat run`: the project's `copy` and `setup`, then one session. */
export class OneSession {
  usd = 0;

  constructor(readonly settings: SessionSettings) {}

  /** Resolves to the agent's last words. Throws unless it finished by itself. */
  async work(worktree: TaskWorktree, prompt: string): Promise<string> {
    const { store, config, screen, signal } = this.settings;
    const setup = new Setup(store.repository.root, config, { signal, timeoutMs: config.gateTimeoutMs });
    const unready = await this.#setUp(setup, worktree, worktree.origin);
    if (unready) {
      throw new Refusal(
        `No session was started. ${unready}\nMend it, or correct \`setup\` in cplat.yaml. If it needs an ignored file, list that under \`copy\`.`,
      );
    }
    const reply = await this.#converse(worktree, prompt);
    const { commit } = await worktree.commitAll();
    const leak = await findLeak(worktree.path, screen.secrets, commit, [worktree.origin]);
    if (leak) throw new Error(describeLeak(leak));
    const broken = await this.#setUp(setup, worktree, commit);
    if (broken) throw new Error(`The session changed a manifest, and now this fails. ${broken}`);
    screen.live('verify', Object.keys(config.gates).join(', '));
    return reply;
  }

  /** Resolves to the failure, if there is one. */
  async #setUp(setup: Setup, worktree: TaskWorktree, commit: string): Promise<string | undefined> {
    const { screen } = this.settings;
    if (!(await setup.isDue(worktree, commit))) return undefined;
    const step = await setup
      .run(worktree, commit, { forSessions: true, onStart: (command) => screen.live('setup', command) })
      .finally(() => worktree.clearLeftovers(commit));
    if (step?.passed !== false) return undefined;
    const confined =
      commit === worktree.origin ? await explainConfinedFailure(worktree, step, setup.options) : undefined;
    const failure = describeFailure({ ...step, output: screen.secrets.redact(step.output) }, 1500);
    if (confined) throw new Refusal(`No session was started. ${failure}\n${confined}`);
    return failure;
  }

  async #converse(worktree: TaskWorktree, prompt: string): Promise<string> {
    const { store, config, model, budget, screen, signal } = this.settings;
    const { repository } = store;
    const session = randomUUID();
    const live = { activity: 'starting', usd: 0 };
    const onProgress = (progress: Partial<typeof live>): void => {
      Object.assign(live, progress);
      screen.live('agent', `${dollars(live.usd)}  ${screen.secrets.redact(live.activity)}`);
    };
    onProgress({});
    const outcome = await runSession({
      ...{ config, repository, worktree, session, prompt, signal, onProgress },
      ...modelChoice(config.agent, 'task', model),
      owner: worktree.id,
      onOutside({ changes, ref }) {
        screen.line(`While the session ran unconfined, ${changes.join('; ')}.`, ['yellow', '!']);
        screen.line(describeSaved(ref, 'your work as it was before'), ['yellow', '!']);
      },
      guidance: guidanceFor(config),
      limits: { usd: budget.usd, ms: budget.minutes * 60_000 },
      transcript: new Transcript(store.transcriptPath(worktree.id, session), screen.secrets),
    });
    const { ending, usd, message = '', denials = [] } = outcome;
    this.usd = usd;
    signal.throwIfAborted();
    for (const call of denials)
      screen.line(`The session was denied: ${oneLine(screen.secrets.redact(call))}`, ['yellow', '!']);
    if (ending === 'finished') return message;
    const { happened, remedy } = ENDINGS[ending];
    throw new Error([`Not finished: ${happened}.`, message, remedy].filter(Boolean).join('\n'));
  }
}
