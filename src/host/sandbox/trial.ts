import { existsSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../errors.ts';
import { scratchPath } from '../files/files.ts';
import type { Repository } from '../git/repository.ts';
import { findProgram } from '../process/programs.ts';
import { runCommand } from '../process/run.ts';
import { oneLine } from '../text/text.ts';
import { probeBubblewrap } from './bubblewrap.ts';
import { OWN_PROCESSES } from './linux.ts';
import { CAN_MOUNT } from './policy.ts';
import { usesReftable } from './private-git.ts';
import type { Grants } from './rules.ts';
import { Sandbox } from './sandbox.ts';
import { SANDBOX_EXEC } from './seatbelt.ts';

const INSTALL = [
  'Install it: sudo apt-get install bubblewrap (or dnf, or pacman).',
  'Where it is installed and denied, as on Ubuntu 24.04 or in a container, see docs/sandbox.md.',
].join('\n');

function refusal(fault: string, advice: string[] = []): Refusal {
  const lines = [`Nothing was started, since the sandbox cannot stand: ${fault}.`, ...advice];
  return new Refusal(
    [...lines, 'To run unconfined, with all of your files and keys in reach, add --no-sandbox.'].join('\n'),
  );
}

/** Undefined if a write inside the sandbox works, and one outside it does not. */
async function faultOf(sandbox: Sandbox): Promise<string | undefined> {
  const path = scratchPath('trial');
  const outside = join(sandbox.repository.commonDir, `cplat-trial-${process.pid}`);
  mkdirSync(path);
  try {
    await using enclosure = await sandbox.enter({ path });
    const script = ['/bin/sh', '-c', ': >inside && (: >"$1") 2>/dev/null; exit 0', 'sh', outside];
    const { output } = await runCommand([...enclosure.prefix, ...script], {
      cwd: path,
      env: enclosure.env,
      timeoutMs: 30_000,
    });
    if (existsSync(outside)) return 'a command in it could write to the repository';
    return existsSync(join(path, 'inside'))
      ? undefined
      : `a command in it could not write to its own folder (${oneLine(output)})`;
  } finally {
    for (const left of [path, outside]) rmSync(left, { recursive: true, force: true });
  }
}

/** The sandbox that cplat.yaml asks for, unless `--sandbox` or `--no-sandbox` was typed. Undefined to run unconfined. */
export async function chooseSandbox(
  repository: Repository,
  configured: Grants | false,
  typed: boolean | undefined,
): Promise<Sandbox | undefined> {
  return (typed ?? configured !== false) ? await requireSandbox(repository, configured || {}) : undefined;
}

/** A sandbox that has been seen to hold. Refuses where there is none to be had. */
export async function requireSandbox(repository: Repository, grants: Grants = {}): Promise<Sandbox> {
  if (!CAN_MOUNT && process.platform !== 'darwin') throw refusal('it needs Linux or macOS');
  if (!CAN_MOUNT && usesReftable(repository.commonDir))
    throw refusal('on macOS it cannot tell the branches of a reftable repository apart', [
      'Type: git refs migrate --ref-format=files',
    ]);
  const program = CAN_MOUNT ? findProgram('bwrap') : SANDBOX_EXEC;
  if (!program) throw refusal('bubblewrap is not installed', [INSTALL]);
  const sandbox = new Sandbox(repository, grants, realpathSync(program));
  const fault = await faultOf(sandbox);
  if (!fault) return sandbox;
  const probe = CAN_MOUNT ? await probeBubblewrap(OWN_PROCESSES) : undefined;
  throw probe && 'fault' in probe ? refusal(probe.fault, [INSTALL]) : refusal(fault);
}
