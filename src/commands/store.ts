import { openRepository } from '../host/git/repository.js';
import type { Secrets } from '../host/secrets.js';
import { RunStore } from '../supervisor/run-store.js';
import { warn } from './output.js';

/** The runs of the repository that the command was typed in. */
export function openStore(secrets?: Secrets): RunStore {
  return new RunStore(openRepository(process.cwd()), { secrets, onDamage: warn });
}
