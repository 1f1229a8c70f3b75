import { EXIT } from '../../host/errors.js';
import { statusOf } from '../../supervisor/status.js';
import { printJson } from '../output.js';
import { openStore } from '../store.js';

export async function status(name: string | undefined): Promise<number> {
  const store = openStore();
  printJson(await statusOf(store, store.find(name)));
  return EXIT.done;
}
