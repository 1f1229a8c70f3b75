import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** A pid with its start time, `1234_98765`: unlike a bare pid, it is never handed to another process. */
export type ProcessId = string;

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** `NAME=value` pairs, in a form fit only for searching. Undefined in the instant that it changes program. */
  environment: string | undefined;
}

export interface ProcessTable {
  /** Undefined once the process has exited. */
  idOf(pid: number): ProcessId | undefined;
  /** The live processes that started after `owner` did. */
  youngerThan(owner: ProcessId): ProcessRow[];
  /** The folder that each process works in, where it can be told. */
  foldersOf(pids: number[]): Map<number, string>;
}

export function pidOf(id: ProcessId): number {
  return Number.parseInt(id, 10);
}

export function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    // Gone since it was listed, or another user's.
    return '';
  }
}

interface Stat {
  parent: number;
  group: number;
  started: number;
  /** It has memory, unlike a kernel thread, but no code in it yet. */
  loading: boolean;
}

function statOf(pid: number): Stat | undefined {
  const stat = readProc(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!stat || fields[0] === 'Z') return undefined;
  const loading = fields[20] !== '0' && fields[23] === '0';
  return { parent: Number(fields[1]), group: Number(fields[2]), started: Number(fields[19]), loading };
}

/** During an exec the environment reads as empty, and `setsid server &` is often in one just as its shell exits. */
function environmentOf(pid: number): string | undefined {
  return readProc(pid, 'environ') || (statOf(pid)?.loading ? undefined : readProc(pid, 'environ'));
}

const procfsTable: ProcessTable = {
  idOf(pid) {
    const stat = statOf(pid);
    return stat && `${pid}_${stat.started}`;
  },
  youngerThan(owner) {
    const since = Number(owner.split('_')[1]);
    return readdirSync('/proc').flatMap((name) => {
      const pid = Number(name);
      const stat = pid ? statOf(pid) : undefined;
      return stat && stat.started >= since ? [{ pid, ...stat, environment: environmentOf(pid) }] : [];
    });
  },
  foldersOf(pids) {
    const folderOf = (pid: number): [number, string][] => {
      try {
        return [[pid, readlinkSync(`/proc/${pid}/cwd`)]];
      } catch {
        return [];
      }
    };
    return new Map(pids.flatMap(folderOf));
  },
};

/** ps and lsof exit 1 when a process has gone, and still print the others. */
function outputOf(program: string, ...args: string[]): string {
  const env = { PATH: '/bin:/usr/bin:/usr/sbin', LC_ALL: 'C', TZ: 'UTC' };
  return spawnSync(program, args, { env, encoding: 'latin1', maxBuffer: 256 << 20 }).stdout ?? '';
}

const ps = (...args: string[]): string => outputOf('ps', ...args);
const secondsAt = (started: string | undefined): number => Date.parse(`${started} UTC`) / 1000;

/** For macOS and the BSDs, in the option forms that they share with Linux. */
export const psTable: ProcessTable = {
  idOf(pid) {
    const [, state = 'Z', started] = /^\s*(\S+)\s+(.+)/.exec(ps('-o', 'stat=', '-o', 'lstart=', '-p', `${pid}`)) ?? [];
    return state.startsWith('Z') ? undefined : `${pid}_${secondsAt(started)}`;
  },
  youngerThan(owner) {
    const listing = ps(
      'axeww',
      ...['pid=', 'ppid=', 'pgid=', 'stat=', 'lstart=', 'command='].flatMap((column) => ['-o', column]),
    );
    return [...listing.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.{24}) (.*)$/gm)]
      .filter(([, , , , started]) => !(secondsAt(started) < Number(owner.split('_')[1])))
      .map(([, pid, parent, group, , rest = '']) => ({
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        environment: rest,
      }));
  },
  foldersOf(pids) {
    const listing = pids.length > 0 ? outputOf('lsof', '-a', '-d', 'cwd', '-Fpn', '-p', pids.join(',')) : '';
    return new Map(
      [...listing.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm)].map(([, pid, folder = '']) => [Number(pid), folder]),
    );
  },
};

export const processTable: ProcessTable = process.platform === 'linux' ? procfsTable : psTable;

let own: ProcessId | undefined;

export function ownId(): ProcessId {
  own ??= processTable.idOf(process.pid) ?? `${process.pid}_0`;
  return own;
}

export function isAlive(id: ProcessId): boolean {
  return id === ownId() || processTable.idOf(pidOf(id)) === id;
}
