import type { Commit } from '../../host/git/objects.ts';
import type { Finding } from '../decide.ts';

/** `moved`: the base or the branch changed under it, so the run looks again. `obstructed`: the operator must act first. */
export type LandAttempt = { kind: 'done' | 'moved' } | { kind: 'obstructed'; why: string };

/** One way to get a verified branch onto the base. Every step can be repeated after a crash. */
export interface Landing {
  /** The `land` unit's rule. It changes nothing, and is also asked from a session's Stop hook. */
  observe(head: Commit): Promise<Finding>;
  /** Acts on `behind`. */
  catchUp(head: Commit): Promise<void>;
  /** Acts on `ready`, once `head` is approved. */
  land(head: Commit): Promise<LandAttempt>;
  /** Readies the worktree for a session on `unmet` or `red`. */
  prepareSession(head: Commit): Promise<void>;
}
