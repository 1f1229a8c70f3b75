import type { Socket } from 'node:net';
import { execa } from 'execa';
import { selfCommand } from './self.ts';
import { ownId } from './table.ts';

// The pipe closes when this process dies, however it dies, on every Unix. The shell then runs `cplat reap`, unless the
// last line it heard was that nothing is running. Any other line lists the process groups at work.
const SCRIPT = 'while read -r line; do last=$line; done; [ "$last" = idle ] || exec "$@" "$last"';

let pipe: Socket | undefined;
const watches = new Set<{ group?: number }>();

function startWatchdog(): Socket {
  const watchdog = execa('/bin/sh', ['-c', SCRIPT, 'cplat-watchdog', ...selfCommand(), 'reap', ownId()], {
    cwd: '/',
    // A `--require` in it may name a file that only the project's folder has.
    env: { NODE_OPTIONS: undefined },
    detached: true,
    cleanup: false,
    reject: false,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const input = watchdog.stdin as Socket;
  watchdog.nodeChildProcess.unref();
  input.unref?.();
  return input;
}

function report(): void {
  const groups = [...watches].flatMap(({ group }) => group ?? []);
  pipe ??= startWatchdog();
  pipe.write(`${watches.size > 0 ? groups.join(' ') : 'idle'}\n`);
}

interface Watch {
  addGroup(group: number): void;
  release(): void;
}

/** Until it is released, the death of this process ends every process that it started. Call it before starting one. */
export function watchOverJob(): Watch {
  const watch: { group?: number } = {};
  watches.add(watch);
  if (watches.size === 1) report();
  return {
    addGroup(group) {
      watch.group = group;
      report();
    },
    release() {
      watches.delete(watch);
      if (watches.size === 0 || watch.group !== undefined) report();
    },
  };
}
