// The resident memory of a supervisor and of its helpers, read from /proc. claude and the gates are not counted.
import { readdirSync, readFileSync } from 'node:fs';

const AGENT_OR_GATE = /bin\/claude|\bnpm\b|\.test\.js/;

interface Process {
  pid: number;
  command: string;
  /** Resident megabytes. */
  peak: number;
  now: number;
  children: string[];
}

function inspect(pid: number | string | undefined): Process | undefined {
  try {
    const read = (file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
    const status = read('status');
    const mb = (field: string) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) / 1024;
    const children = readdirSync(`/proc/${pid}/task`).flatMap((id) => read(`task/${id}/children`).match(/\d+/g) ?? []);
    return { pid: Number(pid), command: read('cmdline'), peak: mb('VmHWM'), now: mb('VmRSS'), children };
  } catch {
    // It has ended.
    return undefined;
  }
}

function descendants(parent: Process): Process[] {
  return parent.children.flatMap((pid) => {
    const child = inspect(pid);
    // Until it has called exec, a child shows its parent's command and memory.
    const counts = child && child.command !== parent.command && !AGENT_OR_GATE.test(child.command);
    return counts ? [child, ...descendants(child)] : [];
  });
}

/** `behindLauncher` is the program that does the work when `pid` only starts it. Both are the supervisor's `own`. */
export function processesOf(pid: number | undefined, { behindLauncher }: { behindLauncher?: string }) {
  const root = inspect(pid);
  const all = root ? [root, ...descendants(root)] : [];
  const isOwn = (each: Process) => each === root || each.command.startsWith(`${behindLauncher}\0`);
  return { own: all.filter(isOwn), helpers: all.filter((each) => !isOwn(each)) };
}

/** Call the result to stop. */
export function watchMemory(
  pid: number | undefined,
  { behindLauncher, everyMs = 50 }: { behindLauncher?: string; everyMs?: number },
) {
  const peaks = { supervisorMb: 0, helpersMb: 0 };
  const sum = (processes: Process[], field: 'peak' | 'now') =>
    processes.reduce((total, each) => total + each[field], 0);
  const timer = setInterval(() => {
    const { own, helpers } = processesOf(pid, { behindLauncher });
    peaks.supervisorMb = Math.max(peaks.supervisorMb, sum(own, 'peak'));
    peaks.helpersMb = Math.max(peaks.helpersMb, sum(helpers, 'now'));
  }, everyMs);
  return () => {
    clearInterval(timer);
    return peaks;
  };
}
