import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../host/files/files.ts';
import type { Repository } from '../host/git/repository.ts';
import { tryGit } from '../host/git/run.ts';

/** Read from the reflog's file, which costs no process. A reftable repository has no such file. */
export async function stashEntries({ root, commonDir }: Repository): Promise<string[]> {
  if (existsSync(join(commonDir, 'reftable')))
    return (await tryGit(root, ['rev-list', '--walk-reflogs', 'refs/stash', '--'])).stdout.match(/\w+/g) ?? [];
  return readText(join(commonDir, 'logs/refs/stash'))?.match(/(?<=^\w+ )\w+/gm) ?? [];
}
