import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { probeBubblewrap, show } from '../../host/sandbox/bubblewrap.ts';
import { showRoot } from './image-root.ts';

const ISOLATION = '--unshare-all --unshare-user --disable-userns --die-with-parent --new-session --cap-drop ALL'.split(
  ' ',
);
/** Parts of /usr, not all of it: containers keep applications and their secrets in /usr/src and /usr/local/etc. */
export const LIBRARIES = [
  '/usr/lib',
  '/usr/lib64',
  '/usr/local/lib',
  '/lib',
  '/lib64',
  '/etc/ld.so.cache',
  '/usr/share',
];
export const PROGRAMS = ['/usr/bin', '/usr/local/bin', '/usr/libexec', '/bin', '/etc/alternatives'];
export const CERTIFICATES = ['/etc/ssl/certs', '/etc/pki/tls/certs', '/etc/pki/ca-trust', '/etc/ca-certificates'];
const FOR_BUILDS = [
  '/usr/include',
  '/usr/local/include',
  '/usr/local/share',
  '/usr/sbin',
  '/sbin',
  '/etc/ssl/openssl.cnf',
];
/** The settings without which the distribution's toolchains do not start. */
const BUILD_SETTINGS = /^(?:java-.*|php|python3.*|mono|fonts|os-release|protocols|services|mime\.types)$/;
const TMP_BYTES = 256 * 2 ** 20;
const SHM_BYTES = 64 * 2 ** 20;

export interface Mount {
  from: string;
  to: string;
  writable?: boolean;
}

/** Everything that exists in one sandbox. */
export interface View {
  /** The parts of this machine to show, or the folder that holds an image. */
  root: string[] | string;
  /** A folder to be /tmp, which is otherwise a little memory. */
  tmp?: string;
  /** A writable /dev/shm, where Python keeps the locks of its multiprocessing. */
  sharedMemory: boolean;
  mounts: Mount[];
  /** From each link's path to its target. */
  links: Record<string, string>;
  /** Folders below a mount that appear empty. */
  hidden: string[];
  cwd: string;
}

export function buildTools(): string[] {
  const settings = readdirSync('/etc').filter((name) => BUILD_SETTINGS.test(name));
  return [...FOR_BUILDS, '/etc/maven/m2.conf', '/etc/maven/logging', ...settings.map((name) => `/etc/${name}`)];
}

function showSystem(paths: string[]): string[] {
  const all = [...new Set(paths)];
  return all.filter((path) => !all.some((folder) => path.startsWith(`${folder}/`))).flatMap(show);
}

/** Without the closing `--`. */
export function bubblewrapArgs({ root, tmp, sharedMemory, mounts, links, hidden, cwd }: View): string[] {
  const mountPoints = ['/proc', '/dev', '/tmp', ...mounts.map(({ to }) => to)];
  // A path that the scope grants is mounted later, and may be writable.
  const isGranted = (path: string): boolean => mounts.some(({ to }) => `${path}/`.startsWith(join(to, '/')));
  return [
    ...ISOLATION,
    ...['--proc', '/proc', '--dev', '/dev'],
    ...(tmp ? ['--bind', tmp, '/tmp'] : ['--size', String(TMP_BYTES), '--tmpfs', '/tmp']),
    ...(sharedMemory ? ['--size', String(SHM_BYTES), '--tmpfs', '/dev/shm'] : []),
    ...(Array.isArray(root) ? showSystem(root) : showRoot(root, mountPoints)),
    ...mounts.flatMap(({ from, to, writable }) => [writable ? '--bind' : '--ro-bind', from, to]),
    ...Object.entries(links).flatMap(([path, target]) => (isGranted(path) ? [] : ['--symlink', target, path])),
    ...hidden.flatMap((folder) => ['--tmpfs', folder, '--remount-ro', folder]),
    // Both are memory, and would otherwise take writes without limit.
    ...['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', cwd],
  ];
}

/** A network with nothing in it, around a command that is cplat's own and then starts the real sandbox. */
export const EMPTY_NETWORK = '--unshare-user --unshare-net --die-with-parent --dev-bind / / --'.split(' ');

export const probeSandbox = (): ReturnType<typeof probeBubblewrap> => probeBubblewrap(ISOLATION);
