// The resident memory of a supervisor and of its helpers, read from /proc. claude and the gates are not counted.
import { readdirSync, readFileSync } from 'node:fs';

const AGENT_OR_GATE = /bin\/claude|\bnpm\b|\.test\.js/;

function inspect(pid) {
  try {
    const read = (file) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
    const status = read('status');
    const mb = (field) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1] ?? 0) / 1024;
    const children = readdirSync(`/proc/${pid}/task`).flatMap((id) => read(`task/${id}/children`).match(/\d+/g) ?? []);
    return { command: read('cmdline'), peak: mb('VmHWM'), now: mb('VmRSS'), children };
  } catch {
    // It has ended.
    return undefined;
  }
}

function descendants(parent) {
  return parent.children.flatMap((pid) => {
    const child = inspect(pid);
    // Until it has called exec, a child shows its parent's command and memory.
    const counts = child && child.command !== parent.command && !AGENT_OR_GATE.test(child.command);
    return counts ? [child, ...descendants(child)] : [];
  });
}

/** Call the result to stop. `behindLauncher` is the program that does the work when `pid` only starts it. */
export function watchMemory(pid, { behindLauncher, everyMs = 50 } = {}) {
  const peaks = { supervisorMb: 0, helpersMb: 0 };
  const sum = (processes, field) => processes.reduce((total, each) => total + each[field], 0);
  const timer = setInterval(() => {
    const root = inspect(pid);
    if (!root) return;
    const others = descendants(root);
    const helpers = others.filter(({ command }) => !command.startsWith(`${behindLauncher}\0`));
    const own = [root, ...others.filter((each) => !helpers.includes(each))];
    peaks.supervisorMb = Math.max(peaks.supervisorMb, sum(own, 'peak'));
    peaks.helpersMb = Math.max(peaks.helpersMb, sum(helpers, 'now'));
  }, everyMs);
  return () => {
    clearInterval(timer);
    return peaks;
  };
}
