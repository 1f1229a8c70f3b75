import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../host/errors.ts';

function unlock(dir: string): void {
  chmodSync(dir, 0o700);
  for (const entry of readdirSync(dir, { withFileTypes: true })) if (entry.isDirectory()) unlock(join(dir, entry.name));
}

export function removeTree(dir: string): void {
  try {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    if (!['EACCES', 'ENOTEMPTY'].includes(codeOf(error) ?? '')) throw error;
    // Some tools, Go among them, leave read-only folders.
    unlock(dir);
    rmSync(dir, { recursive: true, force: true });
  }
}
