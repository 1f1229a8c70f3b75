import { loadConfig } from '../../host/config/config.ts';
import type { RunOptions } from '../../ledger/run-events.ts';
import { requireMachineAndSandbox } from '../start/machine.ts';
import type { History } from '../state/history.ts';
import type { RunStore } from '../state/run-store.ts';

/** Refuses if the run's sessions could not start here: its settings, git, the login and the sandbox. */
export async function requireReadyFor(store: RunStore, history: History, typed: Partial<RunOptions>): Promise<void> {
  const root = store.operatorsRoot(history);
  await requireMachineAndSandbox(store.repository, loadConfig(root), typed.sandbox ?? history.options.sandbox, root);
}
