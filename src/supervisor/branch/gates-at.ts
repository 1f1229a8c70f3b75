import { detectAt, type GateCommands } from '../../host/config/config.ts';
import type { RunFacts } from '../run.ts';

const known = new WeakMap<object, Map<string, GateCommands>>();

/** The gates that judge a tree: the run's own, or in a project that had no tests, those that the tree shows. */
export function gatesAt({ ready, branch }: Pick<RunFacts, 'ready' | 'branch'>, tree: string): GateCommands {
  const { gates, gatesPending, setupPending } = ready.rules;
  if (!gatesPending) return gates;
  return known
    .getOrInsert(ready, new Map())
    .getOrInsertComputed(tree, () => ({ ...gates, ...detectAt(branch.objects.cwd, tree, !setupPending) }));
}
