// What Node calls a pipe is a socket. On Linux a socket cannot be opened by name, so `> /dev/stderr` or
// `--file /dev/stdin`, which work in a terminal and on CI, would fail under cplat. Node cannot make a true pipe.
import { scratchPath } from '../files/files.ts';

/** The streams that get a pipe besides stderr. */
export interface Pipes {
  /** It is read to its end before the command starts, and arrives with one newline there. */
  stdin: boolean;
  /** It shares stderr's pipe, and so arrives on stderr, in the order of writing. */
  stdout: boolean;
}

/**
 * `argv` with its output behind a named pipe, which is unlinked once it is open. Where the file system has no such
 * thing, it runs without. It is still cplat's own child, and exits as itself.
 */
export function behindPipes(argv: readonly string[], { stdin, stdout }: Pipes): string[] {
  const relay = [
    'PATH=/usr/bin:/bin:$PATH; mkfifo -m 600 "$1" 2>/dev/null || exit',
    // It outlives the SIGTERM that ends the command's leftovers, so that the last words are not lost.
    `trap '' TERM; { rm -f "$1" & exec cat; } <"$1" >&2 &`,
  ].join('\n');
  // Not a named pipe: opening one as /dev/stdin waits for ever once its writer has finished.
  const input = stdin ? 'exec <<END\n$(PATH=/usr/bin:/bin:$PATH; cat)\nEND\n' : '';
  const script = `${input}(${relay}) && exec 2>"$1"; ${stdout ? 'exec >&2;' : ''} shift; exec "$@"`;
  return ['/bin/sh', '-c', script, 'sh', scratchPath('pipe'), ...argv];
}
