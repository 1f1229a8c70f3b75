import { basename, dirname, join } from 'node:path';
import { probeBubblewrap, show } from '../../host/sandbox/bubblewrap.ts';
import { isInside } from '../definition/scope.ts';

const ISOLATION = '--unshare-all --unshare-user --disable-userns --die-with-parent --new-session --cap-drop ALL'.split(
  ' ',
);
/** Parts of /usr, not all of it: containers keep applications and their secrets in /usr/src and /usr/local/etc. */
const LIBRARIES = ['/usr/lib', '/usr/lib64', '/usr/local/lib', '/lib', '/lib64', '/etc/ld.so.cache', '/usr/share'];
const PROGRAMS = ['/usr/bin', '/usr/local/bin', '/usr/libexec', '/bin', '/etc/alternatives'];
const CERTIFICATES = ['/etc/ssl/certs', '/etc/pki/tls/certs', '/etc/pki/ca-trust', '/etc/ca-certificates'];
const TMP_BYTES = 256 * 2 ** 20;
const SHM_BYTES = 64 * 2 ** 20;

export interface Mount {
  from: string;
  to: string;
  writable?: boolean;
}

/** Everything that exists in one sandbox. */
interface View {
  /** The real paths of the programs that must start. */
  programs: string[];
  /** Whether the system's other programs are there too. */
  systemPrograms: boolean;
  /** A writable /dev/shm, where Python keeps the locks of its multiprocessing. */
  sharedMemory: boolean;
  certificates: boolean;
  mounts: Mount[];
  /** Folders below a mount that appear empty. */
  hidden: string[];
  cwd: string;
}

/** A program that is installed outside the system's folders, as by nvm or conda, brings its own libraries. */
function withLibraries(program: string): string[] {
  const prefix = dirname(dirname(program));
  return basename(dirname(program)) === 'bin' ? [program, join(prefix, 'lib'), join(prefix, 'libexec')] : [program];
}

export function bubblewrapArgs(view: View): string[] {
  const system = [...LIBRARIES, ...(view.systemPrograms ? PROGRAMS : []), ...(view.certificates ? CERTIFICATES : [])];
  const own = view.programs.flatMap(withLibraries).filter((path) => !system.some((folder) => isInside(path, folder)));
  return [
    ...ISOLATION,
    ...['--proc', '/proc', '--dev', '/dev', '--size', String(TMP_BYTES), '--tmpfs', '/tmp'],
    ...(view.sharedMemory ? ['--size', String(SHM_BYTES), '--tmpfs', '/dev/shm'] : []),
    ...[...system, ...new Set(own)].flatMap(show),
    ...view.mounts.flatMap(({ from, to, writable }) => [writable ? '--bind' : '--ro-bind', from, to]),
    ...view.hidden.flatMap((folder) => ['--tmpfs', folder, '--remount-ro', folder]),
    // Both are memory, and would otherwise take writes without limit.
    ...['--remount-ro', '/dev', '--remount-ro', '/', '--chdir', view.cwd, '--'],
  ];
}

export const probeSandbox = (): ReturnType<typeof probeBubblewrap> => probeBubblewrap(ISOLATION);
