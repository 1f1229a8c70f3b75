// What Node calls a pipe is a socket. On Linux a socket cannot be opened by name, so `> /dev/stderr` or
// `--file /dev/stdin`, which work in a terminal and on CI, would fail under cplat. Node cannot make a true pipe.
import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The streams that get a pipe besides stderr. */
export interface Pipes {
  stdin: boolean;
  /** It shares stderr's pipe, and so arrives on stderr, in the order of writing. */
  stdout: boolean;
}

/** `argv` behind named pipes, which are unlinked once they are open. It is still cplat's own child, and exits as itself. */
export function behindPipes(argv: readonly string[], { stdin, stdout }: Pipes): string[] {
  const [input, output] = ['"$1.in"', '"$1.out"'];
  const fifos = stdin ? `${input} ${output}` : output;
  const relays = [
    `PATH=/usr/bin:/bin:$PATH; mkfifo -m 600 ${fifos} || exit`,
    stdin ? `exec 3<&0; cat <&3 >${input} 2>/dev/null &` : '',
    // It outlives the SIGTERM that ends the command's leftovers, so that the last words are not lost.
    `trap '' TERM; { rm -f ${fifos} & exec cat; } <${output} >&2 &`,
  ];
  const redirections = `${stdin ? `<${input}` : ''} 2>${output} ${stdout ? '>&2' : ''}`;
  const script = `(${relays.join('\n')}) || exit 126; exec ${redirections}; shift; exec "$@"`;
  return ['/bin/sh', '-c', script, 'sh', join(tmpdir(), `cplat-pipe-${randomUUID()}`), ...argv];
}
