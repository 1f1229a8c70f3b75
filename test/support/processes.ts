// Finds the processes of a scratch machine without cplat's help: by the scratch HOME in their environment.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

export function processesOf({ home }: { home: string }) {
  const listing = execFileSync('ps', ['axeww', '-o', 'pid=,stat=,command='], { encoding: 'utf8', maxBuffer: 1 << 28 });
  return [...listing.matchAll(/^ *(\d+) +[^Z ]\S* +(.*)$/gm)]
    .filter(([, , rest]) => `${rest} `.includes(` HOME=${home} `))
    .map(([, pid, rest = '']) => ({ pid: Number(pid), command: rest.slice(0, 120) }));
}

/** Resolves to the first truthy value of `look`, or to its last one when the patience is spent. */
export async function until<T>(look: () => T | Promise<T>, { patienceMs = 60_000, everyMs = 20 } = {}): Promise<T> {
  for (const deadline = performance.now() + patienceMs; ; await sleep(everyMs)) {
    const value = await look();
    if (value || performance.now() > deadline) return value;
  }
}

/** What is still running once the machine has had time to fall quiet. It is then ended, so that nothing leaks. */
export async function survivors(machine: { home: string }, patienceMs = 20_000) {
  let left: ReturnType<typeof processesOf> = [];
  // Two looks, since one misses a process that is just changing program. The one that ends the wait is the answer.
  const look = () => {
    left = processesOf(machine);
    if (left.length === 0) left = processesOf(machine);
    return left.length === 0;
  };
  await until(look, { patienceMs });
  for (const { pid } of left) kill(pid);
  return left.map(({ command }) => command);
}

export function kill(pid: number, signal: NodeJS.Signals = 'SIGKILL') {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just ended by itself.
  }
}
