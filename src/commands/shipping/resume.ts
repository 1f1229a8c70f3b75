import { Refusal } from '../../host/errors.ts';
import { launchRun } from '../../supervisor/start/launch.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import { shipStatesInFlight } from '../../units/ship-state.ts';
import { openStore } from '../store.ts';
import { conduct } from './conduct.ts';
import type { RunFlags } from './flags.ts';
import { runSpec } from './ship.ts';

export function resume(name: string | undefined, flags: RunFlags): Promise<number> {
  const store = openStore();
  const inherited = specOfShipState(store, name);
  if (inherited !== undefined) return runSpec('ship', inherited, flags);

  const { id, command, options, started, ready, ended } = store.find(name);
  if (ended?.state === 'denied') {
    throw new Refusal(
      `${id} was denied, which ended it.\nSend it back: cplat deny ${id} --reason "<what to change>"\nOr be asked again: cplat ship ${id}`,
    );
  }
  if (ready && !flags.dryRun) return conduct(flags, (launch) => launchRun(launch, id));
  // It never got past its pre-flight, so it starts over, from what the operator's checkout holds now.
  const budget = { ...options.budget, ...flags.budget };
  return runSpec(command, started.spec.argument, { ...options, ...flags, budget }, started.spec.typedIn);
}

/** A 5.5 run has no entry in the ledger until cplat first continues it. */
function specOfShipState(store: RunStore, name: string | undefined): string | undefined {
  try {
    store.find(name);
    return undefined;
  } catch (error) {
    const states = error instanceof Refusal ? shipStatesInFlight(store.repository) : [];
    const state = states.find(({ spec }) => name === undefined || spec.includes(name) || name.includes(spec));
    if (!state) throw error;
    return state.spec;
  }
}
