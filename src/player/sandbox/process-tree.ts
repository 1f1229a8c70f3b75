import { readdirSync, readFileSync } from 'node:fs';
import { codeOf } from '../../host/errors.js';

function readProc(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    // The process has just ended.
    return '';
  }
}

/** Linux only. In a sandbox an orphan is adopted by the sandbox's own first process, so none is missed. */
export function descendantsOf(root: number): number[] {
  const children = new Map<number, number[]>();
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    const stat = readProc(pid, 'stat');
    const parent = Number(stat.slice(stat.lastIndexOf(')')).split(' ')[2]);
    children.set(parent, [...(children.get(parent) ?? []), Number(pid)]);
  }
  const found = [root];
  for (const pid of found) found.push(...(children.get(pid) ?? []));
  return found.slice(1);
}

/** Memory that the kernel cannot simply drop: a program's own files do not count. */
export function memoryOf(pid: number): number {
  const sizes = [...readProc(pid, 'status').matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)];
  return sizes.reduce((sum, [, kilobytes]) => sum + Number(kilobytes) * 1024, 0);
}

export function signalIfAlive(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
