import { delimiter, isAbsolute, join } from 'node:path';
import { isExecutable } from '../../../host/process/programs.ts';
import { shellQuote } from '../../../host/text/text.ts';

export interface HookRequest {
  command: string;
  checkout: string;
  /** This run's own folder, for hooks and reports. */
  dir: string;
  env: Record<string, string | undefined>;
  /** Absolute paths. */
  only: string[] | undefined;
  bail: boolean;
}

/** What makes a runner report, however it comes to be started. */
export interface Hook {
  /** To be written in the run's folder. */
  files: Record<string, string>;
  env: Record<string, string>;
  rewrite?(command: string): string;
}

/** A runner sets it to the run's folder. Runners that the tests themselves start are then left alone. */
export const INSIDE = 'CPLAT_INSIDE_TESTS';

/**
 * Puts a shell script on the PATH in front of each program that is there. `body` may run "$real" itself, after calling
 * `enter`; otherwise the program runs as usual, with "$@".
 */
export function shims(programs: string[], body: string, { dir, env }: HookRequest): Hook {
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const files: Hook['files'] = {};
  for (const program of programs) {
    const found = folders.map((folder) => join(folder, program)).find(isExecutable);
    if (!found) continue;
    files[`bin/${program}`] = `#!/bin/sh
dir=${shellQuote(dir)}
rest=:$PATH:
case $rest in *:"$dir/bin":*) rest=\${rest%%:"$dir/bin":*}:\${rest#*:"$dir/bin":} ;; esac
rest=\${rest#:} rest=\${rest%:}
# A version manager may look the program up again, and find this script.
if [ "$CPLAT_SHIM" = "$$ ${program}" ]; then PATH=$rest; exec ${shellQuote(found)} "$@"; fi
export CPLAT_SHIM="$$ ${program}"
real=$(PATH=$rest; command -v ${program}) || real=${shellQuote(found)}
enter() { export PATH="$rest" ${INSIDE}="$dir"; }
if [ "$${INSIDE}" != "$dir" ]; then
${body}
fi
exec "$real" "$@"
`;
  }
  return { files, env: env.PATH ? { PATH: `${join(dir, 'bin')}${delimiter}${env.PATH}` } : {} };
}
