import type { RunRules } from '../ledger/run-events.ts';
import type { Branch } from './branch/branch.ts';
import { remoteBaseRef } from './landing/pull-request/remote.ts';
import type { RunFacts } from './run.ts';
import type { History } from './state/history.ts';

/**
 * Undefined before the pre-flight has passed, and once git no longer holds the spec as the run began with it.
 * `rules` are the recorded ones, with the secrets that the ledger does not hold.
 */
export async function factsOf(history: History, branch: Branch, rules?: RunRules): Promise<RunFacts | undefined> {
  const { ready, started } = history;
  const source = ready && (await branch.sourceAt(ready.commit, started.spec));
  if (!ready || !source) return undefined;
  const baseRef = history.options.pr ? remoteBaseRef(history.id) : `refs/heads/${started.base}`;
  return { history, ready: { ...ready, rules: rules ?? ready.rules }, source, branch, baseRef };
}

export async function requireFacts(history: History, branch: Branch, rules: RunRules): Promise<RunFacts> {
  const facts = await factsOf(history, branch, rules);
  if (!facts) throw new Error(`the commit that the run began at no longer holds ${history.started.spec.path}`);
  return facts;
}
