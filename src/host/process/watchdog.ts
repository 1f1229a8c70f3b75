import type { Socket } from 'node:net';
import { execa } from 'execa';
import { selfCommand } from '../self.js';
import { ownId } from './table.js';

// The pipe closes when this process dies, however it dies, on every Unix. The shell then runs `cplat reap`, unless the
// last word it heard was that nothing is running.
const SCRIPT = 'while read -r word; do last=$word; done; [ "$last" = idle ] || exec "$@"';

let pipe: Socket | undefined;
let running = 0;

function startWatchdog(): Socket {
  const watchdog = execa('/bin/sh', ['-c', SCRIPT, 'cplat-watchdog', ...selfCommand(), 'reap', ownId()], {
    cwd: '/',
    detached: true,
    cleanup: false,
    reject: false,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const input = watchdog.stdin as Socket;
  watchdog.unref();
  input.unref?.();
  return input;
}

/** Until the returned function is called, the death of this process ends every process that it started. */
export function watchOverJob(): () => void {
  pipe ??= startWatchdog();
  if (running++ === 0) pipe.write('busy\n');
  return () => {
    if (--running === 0) pipe?.write('idle\n');
  };
}
