import { readdirSync } from 'node:fs';
import { readProc } from '../../host/process/table.ts';

/** Linux only. In a sandbox an orphan is adopted by the sandbox's own first process, so none is missed. */
export function descendantsOf(root: number): number[] {
  const children = new Map<number, number[]>();
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    const stat = readProc(Number(pid), 'stat');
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
