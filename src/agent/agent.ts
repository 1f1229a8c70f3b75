import type { Config } from '../host/config/config.ts';
import type { Worktree } from '../host/git/worktree.ts';
import type { Ending } from '../ledger/run-events.ts';
import type { Transcript } from './transcript.ts';

export const LAST_WORDS_CHARS = 1500;

/** Lets the supervisor look at the branch while the agent waits. An agent that has no hooks never calls them. */
export interface AgentHooks {
  /** After each round of tool calls. True ends the session there, with no closing model request. */
  afterTools(): Promise<boolean>;
  /** When the agent wants to stop. A text holds it, and is shown to it. */
  beforeStop(): Promise<string | undefined>;
}

export interface AgentRequest {
  config: Config;
  /** The operator's checkout, against which paths in the config are resolved. */
  root: string;
  worktree: Worktree;
  /** A UUID. */
  session: string;
  /** The same for every session of a run, so that the model's service can cache it. */
  guidance: string;
  prompt: string;
  model: string | undefined;
  limits: { usd?: number; ms?: number };
  /** What a sandboxed session may not write, besides everything outside its worktree. */
  protectedPaths: string[];
  hooks?: AgentHooks;
  transcript: Transcript;
  /** Ends the session, which then resolves as `interrupted` with what it had spent. */
  signal: AbortSignal;
  onProgress(progress: { activity?: string; usd?: number }): void;
}

export interface AgentOutcome {
  ending: Ending;
  usd: number;
  /** The agent's last words, or the error that ended it. */
  message?: string;
  deniedTools?: string[];
  /** Epoch milliseconds. */
  retryAt?: number;
}
