import { openRepository } from '../host/git/repository.ts';
import type { Secrets } from '../host/text/secrets.ts';
import { RunStore } from '../supervisor/state/run-store.ts';
import { warn } from './output.ts';

/** The runs of the repository that the command was typed in. */
export function openStore(secrets?: Secrets): RunStore {
  return new RunStore(openRepository(process.cwd()), { secrets, onDamage: warn });
}
