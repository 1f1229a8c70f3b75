import { dirname } from 'node:path';
import { requireRoom } from '../host/files/disk.ts';
import { makePrivateDir } from '../host/files/files.ts';
import type { Repository } from '../host/git/repository.ts';
import { keepCommit } from '../host/git/worktree.ts';
import { lastChars } from '../host/text/text.ts';
import { type AgentOutcome, type AgentRequest, LAST_WORDS_CHARS, sessionFolder } from './agent.ts';
import { runClaude } from './claude.ts';
import { runCommandAgent } from './command-agent.ts';
import { serveDone } from './done-channel.ts';
import { clearSandboxRemains, isSandboxed, prepareSandbox } from './sandbox.ts';
import { stashEntries } from './stash.ts';

export interface SessionRequest extends Omit<AgentRequest, 'root' | 'protectedPaths'> {
  repository: Repository;
  /** The run or task. What is rescued goes under `refs/cplat/<owner>/`. */
  owner: string;
  base: string | undefined;
  /** All is ready, and the agent is about to start. */
  onStart?(): void;
  /** Something of the operator's would have been lost, and `ref` now holds it. */
  onSaved(ref: string, what: string): void;
}

/** One fresh session of the configured agent, for `ship` and `run` alike. */
export async function runSession(request: SessionRequest): Promise<AgentOutcome> {
  const { config, repository, worktree, base, transcript } = request;
  makePrivateDir(dirname(transcript.path));
  // A session that cannot commit would be paid for, and then blamed for it.
  for (const path of [worktree.path, dirname(transcript.path)]) requireRoom(path);
  const sandboxed = isSandboxed(config, repository, worktree);
  const protectedPaths = sandboxed ? await prepareSandbox(repository, worktree, base) : [];
  const stashed = await stashEntries(repository);
  using _ = request.hooks && (await serveDone(sessionFolder(worktree), request.hooks.done));
  request.signal.throwIfAborted();

  request.onStart?.();
  transcript.add('prompt', request.prompt);
  const agentRequest = { ...request, root: repository.root, protectedPaths };
  const { command } = config.agent;
  const outcome = await (command === undefined ? runClaude(agentRequest) : runCommandAgent(command, agentRequest));
  transcript.add('notice', `The session ended: ${outcome.ending}.`);

  if (sandboxed) clearSandboxRemains(repository, worktree, base);
  // Worktrees share one stash. On a clean tree, an agent's `git stash; …; git stash pop` pops the operator's entry.
  const left = await stashEntries(repository);
  for (const commit of stashed.filter((entry) => !left.includes(entry))) {
    const ref = await keepCommit(repository.root, request.owner, commit);
    request.onSaved(ref, 'an entry that left your stash during the session');
  }
  return {
    ...outcome,
    message: outcome.message && lastChars(transcript.secrets.redact(outcome.message), LAST_WORDS_CHARS),
  };
}
