import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { selfCommand } from '../../host/process/self.ts';
import { shellQuote } from '../../host/text/text.ts';
import { CORPUS } from '../blocks/installed.ts';
import { WORKSPACE } from '../definition/format.ts';
import { placesOf, WORKSPACE_MOUNT } from '../definition/scope.ts';
import type { Step } from '../definition/step.ts';
import type { Scratch } from '../scratch.ts';
import type { Launch } from './block-process.ts';
import {
  bubblewrapArgs,
  buildTools,
  CERTIFICATES,
  EMPTY_NETWORK,
  LIBRARIES,
  type Mount,
  PROGRAMS,
  type View,
} from './bubblewrap.ts';
import { parseHost } from './hosts.ts';
import { identityFiles, userName } from './identity.ts';
import { environmentOf, rootOf } from './image-root.ts';
import { isOwnFile, programOf } from './program.ts';
import { besideBin, type Toolchains } from './toolchains.ts';

const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin'];
const FIRST_OPEN_PORT = 1024;
/** Where a sandbox has `Scratch.shared`. */
const SHARED = '/cplat/job';
const BRIDGE = ['block', 'bridge', '--'];

type Env = Record<string, string>;

export interface Setting {
  /** Undefined runs the block with no sandbox. */
  bwrap: string | undefined;
  scratch: Scratch;
  /** Build the sandbox, and start the block only when it is asked. */
  held?: boolean;
  proxySocket?: string;
  /** A folder on disk, for a home and temporary files that may be large. */
  tmp?: string;
  toolchains(whole: boolean): Toolchains;
  env: Env;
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

function fillShared({ shared }: Scratch, cplat: string[]): void {
  if (existsSync(join(shared, 'bin'))) return;
  for (const folder of ['bin', 'steps']) mkdirSync(join(shared, folder));
  for (const [name, text] of Object.entries(identityFiles())) writeFileSync(join(shared, name), text);
  writeFileSync(join(shared, 'bin/cplat'), `#!/bin/sh\nexec ${cplat.map(shellQuote).join(' ')} "$@"\n`, {
    mode: 0o755,
  });
}

function commandOf({ block }: Step, { proxySocket }: Setting, cplat: string[], program: string): string[] {
  if (!block.own) return [...cplat, 'block', 'serve', block.id];
  return [...(proxySocket ? [...cplat, ...BRIDGE] : []), program, ...block.own.args];
}

/** Loopback is the sandbox's own, as a test's server needs it to be, but for the hosts that the scope names there. */
function networkEnv(hosts: string[], socket: string): Env {
  const isBridged = (host: string): boolean => Number(/^127\.0\.0\.1:(\d+)$/.exec(host)?.[1]) >= FIRST_OPEN_PORT;
  const proxied = hosts.filter((host) => !isBridged(host)).map((host) => parseHost(host)?.name);
  const bridged = [...new Set(hosts.filter(isBridged))];
  return {
    CPLAT_PROXY_SOCKET: socket,
    CPLAT_NO_PROXY: ['localhost', '127.0.0.1', '::1'].filter((name) => !proxied.includes(name)).join(),
    ...(bridged.length > 0 && { CPLAT_LOOPBACK: bridged.join() }),
  };
}

/** What a block has whatever its root: its own folder, and the paths of its scope. */
function grantedView(
  { id, block: { own }, scope }: Step,
  { scratch, tmp }: Setting,
  hasProgram: boolean,
): Omit<View, 'root'> {
  const places = [...new Set(placesOf(scope))].sort().map((place) => ({
    ...(place === WORKSPACE ? { from: scratch.workspace, to: WORKSPACE_MOUNT } : { from: place, to: place }),
    writable: scope.filesystem.write.includes(place),
  }));
  return {
    tmp,
    sharedMemory: hasProgram,
    mounts: [
      ...(own ? [{ from: own.dir, to: '/block' }] : []),
      ...(hasProgram ? [{ from: scratch.shared, to: SHARED }] : []),
      ...places,
    ],
    links: {},
    hidden: own && existsSync(join(own.dir, CORPUS)) ? [`/block/${CORPUS}`] : [],
    cwd: own ? `${SHARED}/steps/${id}` : '/',
  };
}

/** The arguments of bubblewrap, and the environment that it hands on. */
function onThisMachine(step: Step, setting: Setting): [string[], Env] {
  const { own, programFor, runsAnything } = step.block;
  const { proxySocket } = setting;
  const typed = programFor?.(step.with) ?? '';
  const found = isOwnFile(typed) ? undefined : programOf(step);
  const real = found && realpathSync(found);
  // A program such as busybox acts on the name it was started by, so that name is kept where it is visible.
  const program = found && SYSTEM_PATH.includes(dirname(found)) ? found : real;
  const cplat = !own || proxySocket ? cplatInside() : { argv: [], mounts: [] };
  const programs = [...(real ? [real] : []), ...(cplat.argv.length > 1 ? [process.execPath] : [])];
  const tools = runsAnything ? setting.toolchains(!own) : { path: [], folders: [], env: {} };
  const isCommand = runsAnything && !own;
  const view = grantedView(step, setting, Boolean(programFor));
  const args = bubblewrapArgs({
    ...view,
    root: [
      ...LIBRARIES,
      ...(programFor ? PROGRAMS : []),
      ...(programFor && proxySocket ? CERTIFICATES : []),
      ...(isCommand ? buildTools() : []),
      ...tools.folders,
      ...programs.flatMap((path) => [path, ...besideBin(dirname(path))]),
    ],
    mounts: [...cplat.mounts, ...(proxySocket ? [{ from: proxySocket, to: '/cplat/proxy' }] : []), ...view.mounts],
    links: programFor
      ? Object.fromEntries(Object.keys(identityFiles()).map((name) => [`/etc/${name}`, `${SHARED}/${name}`]))
      : {},
  });
  const path = [...(isCommand ? [`${SHARED}/bin`] : []), ...tools.path, ...programs.map(dirname), ...SYSTEM_PATH];
  return [
    [...args, '--', ...commandOf(step, setting, cplat.argv, program ?? typed)],
    {
      ...tools.env,
      PATH: [...new Set(path)].join(':'),
      ...(proxySocket && networkEnv(step.scope.network, '/cplat/proxy')),
    },
  ];
}

/** cplat may not run in an image, so the bridge to the proxy stays outside it, and shares only its network. */
function inImage(step: Step, setting: Setting, digest: string, given: Env): [string[], Env] {
  const { bwrap = '', proxySocket } = setting;
  // As arguments, so that a variable such as LD_PRELOAD acts in the image alone.
  const env = Object.entries(environmentOf(digest)).filter(
    ([name]) => !Object.hasOwn(given, name) && !/_proxy$/i.test(name),
  );
  const args = [
    ...bubblewrapArgs({ ...grantedView(step, setting, true), root: rootOf(digest) }),
    ...env.flatMap((pair) => ['--setenv', ...pair]),
    ...(proxySocket ? ['--share-net'] : []),
    ...['--', step.block.programFor?.(step.with) ?? '', ...(step.block.own?.args ?? [])],
  ];
  if (!proxySocket) return [args, {}];
  return [[...EMPTY_NETWORK, ...selfCommand(), ...BRIDGE, bwrap, ...args], networkEnv(step.scope.network, proxySocket)];
}

/** How to start a block so that it has its scope and nothing more. */
export function launchOf(step: Step, setting: Setting): Launch {
  const { own, programFor } = step.block;
  const { bwrap, scratch, proxySocket } = setting;
  if (programFor) fillShared(scratch, bwrap ? cplatInside().argv : selfCommand());
  const env = {
    ...(programFor && { USER: userName(), LOGNAME: userName() }),
    ...setting.env,
    LANG: 'C.UTF-8',
    CPLAT_CONTEXT: 'worker',
    HOME: bwrap ? '/tmp' : (setting.tmp ?? scratch.dir),
    ...(placesOf(step.scope).includes(WORKSPACE) && { CPLAT_WORKSPACE: bwrap ? WORKSPACE_MOUNT : scratch.workspace }),
  };
  if (!bwrap) {
    return {
      sandboxed: false,
      argv: commandOf(step, setting, selfCommand(), programOf(step) ?? ''),
      cwd: own?.dir,
      env: {
        ...env,
        PATH: `${join(scratch.shared, 'bin')}:${process.env.PATH ?? ''}`,
        PYTHONDONTWRITEBYTECODE: '1',
        ...(proxySocket && { CPLAT_PROXY_SOCKET: proxySocket }),
      },
    };
  }
  const held = setting.held && Boolean(own);
  const [args, more] = own?.image ? inImage(step, setting, own.image.digest, env) : onThisMachine(step, setting);
  return {
    sandboxed: true,
    // A held sandbox also goes on when its player dies. It then finds no folder to start in, and ends.
    beforeStart: own && (() => symlinkSync('/block', join(scratch.shared, 'steps', step.id))),
    held,
    argv: [bwrap, ...(held ? ['--block-fd', '3'] : []), ...args],
    // bubblewrap hands on its own environment. --setenv would put credentials in an argv that every user can read.
    env: { ...env, ...more },
  };
}
