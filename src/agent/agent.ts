import { delimiter, join } from 'node:path';
import type { Config } from '../host/config/config.ts';
import type { ModelChoice } from '../host/config/per-unit.ts';
import type { Worktree } from '../host/git/worktree.ts';
import type { Enclosure } from '../host/sandbox/sandbox.ts';
import type { EventOf } from '../ledger/run-events.ts';
import type { Answer, Claim } from './done-channel.ts';
import type { Transcript } from './transcript.ts';

export const LAST_WORDS_CHARS = 1500;

/** Lets the supervisor look at the branch while the agent waits. An agent that has no hooks calls only `done`. */
export interface AgentHooks {
  /** `cplat done`. */
  done(claim: Claim): Promise<Answer>;
  /** Whether the supervisor is judging a claim, so that the agent's silence is not its own. */
  isBusy(): boolean;
  /** Settles when a claim has been accepted. */
  accepted: Promise<void>;
  /** After each round of tool calls. True ends the session there, with no closing model request. */
  afterTools(): Promise<boolean>;
  /** When the agent wants to stop. A text holds it, and is shown to it. */
  beforeStop(): Promise<string | undefined>;
}

export interface AgentRequest extends ModelChoice {
  config: Config;
  /** The operator's checkout, against which paths in the config are resolved. */
  root: string;
  worktree: Worktree;
  /** A UUID. */
  session: string;
  /** The same for every session of a run, so that the model's service can cache it. */
  guidance: string;
  prompt: string;
  /** A gate may outlast the five minutes for which the service usually caches a prompt. */
  cacheLong?: boolean;
  limits: { usd?: number; ms?: number };
  /** Undefined for a session that runs unconfined. */
  enclosure: Enclosure | undefined;
  hooks?: AgentHooks;
  transcript: Transcript;
  /** Ends the session, which then resolves as `interrupted` with what it had spent. */
  signal: AbortSignal;
  onProgress(progress: { activity?: string; usd?: number }): void;
}

export type AgentOutcome = Omit<
  EventOf<'session.ended'>,
  'type' | 'unit' | 'session' | 'commit' | 'tree' | 'progress' | 'durationMs'
>;

/** Holds a session's own files. It lies in the git dir, so it goes when the worktree goes. */
export function sessionFolder({ gitDir }: Worktree): string {
  return join(gitDir, 'cplat-session');
}

/** The checkout's variables, with this cplat first on the PATH. */
export function sessionEnv(worktree: Worktree): Record<string, string> {
  const env = worktree.env();
  return { ...env, PATH: `${sessionFolder(worktree)}${delimiter}${env.PATH}` };
}
