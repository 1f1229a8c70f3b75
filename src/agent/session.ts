import { dirname } from 'node:path';
import { requireRoom } from '../host/files/disk.ts';
import { makePrivateDir } from '../host/files/files.ts';
import type { Repository } from '../host/git/repository.ts';
import type { Enclosure } from '../host/sandbox/sandbox.ts';
import { lastChars } from '../host/text/text.ts';
import { type AgentHooks, type AgentOutcome, type AgentRequest, LAST_WORDS_CHARS, sessionFolder } from './agent.ts';
import { runClaude } from './claude.ts';
import { claudeNeeds } from './claude-shell.ts';
import { runCommandAgent } from './command-agent.ts';
import { serveDone } from './done-channel.ts';
import { type OutsideChanges, watchOutside } from './outside.ts';

export interface SessionRequest extends Omit<AgentRequest, 'root' | 'enclosure'> {
  repository: Repository;
  /** The run or task. What is saved goes under `refs/cplat/<owner>/`. */
  owner: string;
  /** All is ready, and the agent is about to start. */
  onStart?(): void;
  /** The session ran unconfined, and something of the operator's changed meanwhile. */
  onOutside(changes: OutsideChanges): void;
}

/** The supervisor must see the commits that were made in the sandbox, and the agent those that the supervisor makes. */
function inStep(hooks: AgentHooks, { sync }: Enclosure): AgentHooks {
  // A failure here is one again when the enclosure closes, where it is reported.
  const tried = (): Promise<void> => sync().catch(() => {});
  return {
    ...hooks,
    done: (claim) => sync().then(() => hooks.done(claim).finally(tried)),
    afterTools: () => tried().then(() => hooks.afterTools()),
    beforeStop: () => tried().then(() => hooks.beforeStop()),
  };
}

async function runAgent(request: SessionRequest): Promise<AgentOutcome> {
  const { config, repository, worktree, transcript } = request;
  const { command } = config.agent;
  const { root } = repository;
  makePrivateDir(sessionFolder(worktree));
  await using enclosure = await worktree.sandbox?.enter(
    worktree,
    command === undefined ? claudeNeeds(root, worktree) : { role: 'agent' },
  );
  const hooks = request.hooks && enclosure ? inStep(request.hooks, enclosure) : request.hooks;
  using _ = hooks && (await serveDone(sessionFolder(worktree), hooks.done));
  request.signal.throwIfAborted();

  request.onStart?.();
  transcript.add('prompt', request.prompt);
  const agentRequest = { ...request, root, enclosure, hooks };
  const outcome = await (command === undefined ? runClaude(agentRequest) : runCommandAgent(command, agentRequest));
  transcript.add('notice', `The session ended: ${outcome.ending}.`);
  return outcome;
}

/** One fresh session of the configured agent, for `ship` and `run` alike. It is confined if its worktree is. */
export async function runSession(request: SessionRequest): Promise<AgentOutcome> {
  const { repository, worktree, transcript } = request;
  makePrivateDir(dirname(transcript.path));
  // A session that cannot commit would be paid for, and then blamed for it.
  for (const path of [worktree.path, dirname(transcript.path)]) requireRoom(path);
  const compare = worktree.sandbox ? undefined : await watchOutside(repository, worktree, request.owner);
  const outcome = await runAgent(request);
  const outside = await compare?.();
  if (outside) request.onOutside(outside);
  return {
    ...outcome,
    message: outcome.message && lastChars(transcript.secrets.redact(outcome.message), LAST_WORDS_CHARS),
  };
}
