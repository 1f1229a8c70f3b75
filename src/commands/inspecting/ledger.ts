import { EXIT } from '../../host/errors.js';
import { printJson } from '../output.js';
import { openStore } from '../store.js';

export function ledger(run: string | undefined): number {
  for (const entry of openStore().ledger.read({ run })) printJson(entry);
  return EXIT.done;
}
