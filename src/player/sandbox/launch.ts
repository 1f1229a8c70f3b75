import { closeSync, existsSync, openSync, readSync, realpathSync, symlinkSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { selfCommand } from '../../host/process/self.ts';
import { findProgram, isExecutable } from '../../host/sandbox/bubblewrap.ts';
import { shellQuote } from '../../host/text/text.ts';
import { type Block, CORPUS } from '../blocks/shelf.ts';
import type { Scope } from '../definition/format.ts';
import type { Step } from '../definition/plan.ts';
import { placesOf, WORKSPACE, WORKSPACE_MOUNT } from '../definition/scope.ts';
import type { Scratch } from '../scratch.ts';
import type { Launch } from './block-process.ts';
import { bubblewrapArgs, type Mount } from './bubblewrap.ts';

const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin'];
const FIRST_OPEN_PORT = 1024;

export interface Setting {
  /** Undefined runs the block with no sandbox. */
  bwrap: string | undefined;
  scratch: Scratch;
  /** Build the sandbox, and start the block only when it is asked. */
  held?: boolean;
  proxySocket?: string;
  env: Record<string, string>;
}

const isOwnFile = (program: string): boolean => program.includes('/') && !isAbsolute(program);

function firstBytes(path: string): string {
  const [file, bytes] = [openSync(path, 'r'), Buffer.alloc(256)];
  readSync(file, bytes);
  closeSync(file);
  return bytes.toString();
}

/** Where a block's program is on this machine. */
function programOf({ program, own }: Block): string | undefined {
  if (!program) return undefined;
  return own && isOwnFile(program) ? [resolve(own.dir, program)].find(isExecutable) : findProgram(program);
}

/** Why a block's program cannot start on this machine. */
export function programFault(block: Block): string | undefined {
  const { program, own } = block;
  if (!program) return undefined;
  const fault = (cause: string): string => `runs "${program}", which ${cause}`;
  const found = programOf(block);
  if (found) {
    const isWindowsScript = isOwnFile(program) && /^#!.*\r\n/.test(firstBytes(found));
    return isWindowsScript
      ? fault('has Windows line ends, so its #! line names no program. Save it with LF.')
      : undefined;
  }
  const beside = own && resolve(own.dir, program);
  const isThere = beside && existsSync(beside);
  if (!program.includes('/'))
    return fault(`is not on this player's PATH.${isThere ? ` For the block's own file, write ./${program}.` : ''}`);
  return fault(isThere ? `is not executable. Type: chmod +x ${shellQuote(beside)}` : 'does not exist.');
}

/** cplat's own files in a sandbox, and the argv that starts it there. */
function cplatInside(): { argv: string[]; mounts: Mount[] } {
  const [runtime, script] = selfCommand();
  if (!script) return { argv: ['/cplat/cplat'], mounts: [{ from: runtime, to: '/cplat/cplat' }] };
  const mounts = [
    { from: dirname(script), to: '/cplat/dist' },
    { from: join(dirname(script), '../package.json'), to: '/cplat/package.json' },
  ];
  return { argv: [runtime, `/cplat/dist/${basename(script)}`], mounts };
}

function commandOf(block: Block, scope: Scope, cplat: string[], program: string): string[] {
  if (!block.own) return [...cplat, 'block', 'serve', block.id];
  return [...(scope.network.length > 0 ? [...cplat, 'block', 'bridge', '--'] : []), program, ...block.own.args];
}

function inSandbox({ id, block, scope }: Step, { bwrap = '', scratch, proxySocket, held, env }: Setting): Launch {
  const { own, program: typed = '' } = block;
  const found = isOwnFile(typed) ? undefined : programOf(block);
  const real = found && realpathSync(found);
  // A program such as busybox acts on the name it was started by, so that name is kept where it is visible.
  const program = found && SYSTEM_PATH.includes(dirname(found)) ? found : real;
  const cplat = !own || proxySocket ? cplatInside() : { argv: [], mounts: [] };
  const places = [...new Set(placesOf(scope))].sort();
  const args = bubblewrapArgs({
    programs: [...(real ? [real] : []), ...(cplat.argv.length > 1 ? [process.execPath] : [])],
    systemPrograms: Boolean(typed),
    sharedMemory: Boolean(own),
    certificates: Boolean(typed && proxySocket),
    mounts: [
      ...cplat.mounts,
      ...(own
        ? [
            { from: own.dir, to: '/block' },
            { from: scratch.gates, to: '/cplat/steps' },
          ]
        : []),
      ...(proxySocket ? [{ from: proxySocket, to: '/cplat/proxy' }] : []),
      ...places.map((place) => ({
        ...(place === WORKSPACE ? { from: scratch.workspace, to: WORKSPACE_MOUNT } : { from: place, to: place }),
        writable: scope.filesystem.write.includes(place),
      })),
    ],
    hidden: own && existsSync(join(own.dir, CORPUS)) ? [`/block/${CORPUS}`] : [],
    cwd: own ? `/cplat/steps/${id}` : '/',
  });
  const loopback = new Set(
    scope.network.filter((host) => Number(/^127\.0\.0\.1:(\d+)$/.exec(host)?.[1]) >= FIRST_OPEN_PORT),
  );
  return {
    sandboxed: true,
    // A held sandbox also goes on when its player dies. It then finds no folder to start in, and ends.
    beforeStart: own && (() => symlinkSync('/block', join(scratch.gates, id))),
    held: held && Boolean(own),
    argv: [
      bwrap,
      ...(held && own ? ['--block-fd', '3'] : []),
      ...args,
      ...commandOf(block, scope, cplat.argv, program ?? typed),
    ],
    // bubblewrap hands on its own environment. --setenv would put credentials in an argv that every user can read.
    env: {
      ...env,
      PATH: [...new Set([...(program ? [dirname(program)] : []), ...SYSTEM_PATH])].join(':'),
      HOME: '/tmp',
      ...(places.includes(WORKSPACE) && { CPLAT_WORKSPACE: WORKSPACE_MOUNT }),
      ...(proxySocket && { CPLAT_PROXY_SOCKET: '/cplat/proxy' }),
      ...(loopback.size > 0 && { CPLAT_LOOPBACK: [...loopback].join() }),
    },
  };
}

/** How to start a block so that it has its scope and nothing more. */
export function launchOf(step: Step, setting: Setting): Launch {
  const { block, scope } = step;
  const { workspace } = setting.scratch;
  const env = { ...setting.env, LANG: 'C.UTF-8', CPLAT_CONTEXT: 'worker' };
  if (setting.bwrap) return inSandbox(step, { ...setting, env });
  return {
    sandboxed: false,
    argv: commandOf(block, scope, selfCommand(), programOf(block) ?? ''),
    cwd: block.own?.dir,
    env: {
      ...env,
      PATH: process.env.PATH ?? '',
      HOME: dirname(workspace),
      PYTHONDONTWRITEBYTECODE: '1',
      ...(placesOf(scope).includes(WORKSPACE) && { CPLAT_WORKSPACE: workspace }),
      ...(setting.proxySocket && { CPLAT_PROXY_SOCKET: setting.proxySocket }),
    },
  };
}
