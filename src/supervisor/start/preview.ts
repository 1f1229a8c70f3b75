import { requireAgent } from '../../agent/account.ts';
import type { Budget, RunOptions, RunRules } from '../../ledger/run-events.ts';
import { isFinishedList } from '../../units/source/idle.ts';
import type { Source } from '../../units/source/source.ts';
import { planPath, unitsOf } from '../../units/unit.ts';
import { Branch } from '../branch/branch.ts';
import { budgetFor, overrideBudget } from '../budget.ts';
import { parentOf } from '../queue/after.ts';
import type { RunStore } from '../state/run-store.ts';
import { hasLanded, runToContinue } from './launch.ts';
import { rulesOf } from './preflight.ts';
import type { Request } from './request.ts';
import { findStart } from './starting-point.ts';

/** What a call would do. */
export interface Preview {
  run: string;
  branch: string;
  base: string;
  /** Whether it would push, and land by pull request. */
  pr: boolean;
  /** Empty when there is nothing to do. */
  units: string[];
  /** Those of them that are known to be complete. */
  done: string[];
  budget: Budget;
  setup: string | undefined;
  gates: RunRules['gates'];
  gatesPending: RunRules['gatesPending'];
  gaps: RunRules['gaps'];
  source: Pick<Source, 'format' | 'items' | 'leftOut'> & { path: string };
}

/** Spends nothing and changes nothing. */
export async function preview(store: RunStore, request: Request, options: Partial<RunOptions>): Promise<Preview> {
  const { spec, source, config } = request;
  const history = store.load(spec.id);
  const inFlight = await runToContinue(store, history);
  await using branch = new Branch(store.repository.root, inFlight?.started.branch ?? request.branch);
  const { setup, gates, gatesPending, gaps } = inFlight?.ready?.rules ?? rulesOf(config);
  // A preview needs no login.
  const account = await requireAgent(config, store.repository.root, false).catch(() => undefined);
  const asked = {
    budget: overrideBudget(inFlight?.options.budget ?? {}, options.budget ?? {}),
    subscription: account?.subscription,
  };
  const shared = {
    run: spec.id,
    branch: branch.name,
    pr: options.pr ?? inFlight?.options.pr ?? config.land === 'pr',
    setup,
    gates,
    gatesPending,
    gaps,
    source: { path: spec.path, format: source.format, items: source.items, leftOut: source.leftOut },
  };
  if (inFlight) {
    const reading = await branch.planAt(`refs/heads/${branch.name}`, planPath(spec.dir));
    const plan = reading?.ok ? reading.plan : undefined;
    const done = [...inFlight.checkpoints.keys()];
    return {
      ...shared,
      base: inFlight.started.base,
      units: unitsOf(plan),
      done,
      budget: budgetFor(config, asked, plan, source),
    };
  }
  const parent = await parentOf(store, spec.id, options, true);
  const { base, plan, derived } = await findStart(store.repository, branch, request, {
    base: parent?.base ?? options.base,
    onTopOf: parent?.commit,
    earlier: history?.started,
  });
  const idle = isFinishedList(source) || (await hasLanded(history, branch, request));
  return {
    ...shared,
    base,
    units: idle ? [] : unitsOf(plan),
    done: idle ? [] : derived,
    budget: budgetFor(config, asked, plan, source),
  };
}
