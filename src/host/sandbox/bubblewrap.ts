import { spawn } from 'node:child_process';
import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { findProgram } from '../process/programs.ts';
import { oneLine } from '../text/text.ts';

/** The arguments that show a path read-only, a link as a link. None if it is not there. */
export function show(path: string): string[] {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return [];
  return found.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
}

type Probe = { bwrap: string } | { fault: string };

/** Starts a real sandbox with `isolation`, since bubblewrap may be installed and still be denied its namespaces. */
export async function probeBubblewrap(isolation: string[]): Promise<Probe> {
  if (process.platform !== 'linux') return { fault: 'the sandbox needs Linux' };
  const found = findProgram('bwrap');
  if (!found) return { fault: 'bubblewrap is not installed (apt-get install bubblewrap)' };
  const bwrap = realpathSync(found);
  const args = [...isolation, '--ro-bind', '/', '/', '--proc', '/proc', '--', bwrap, '--version'];
  const child = spawn(bwrap, args, { env: {}, stdio: ['ignore', 'ignore', 'pipe'] });
  let said = '';
  child.stderr.on('data', (chunk) => {
    said += chunk;
  });
  const code = await new Promise((resolve) => child.on('close', resolve).on('error', resolve));
  const needs = 'it must be 0.8 or later, and be allowed to create user namespaces';
  return code === 0 ? { bwrap } : { fault: `bubblewrap cannot start (${oneLine(said || String(code))}); ${needs}` };
}
