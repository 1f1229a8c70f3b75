// Keys and their agents are out of confined code's sight. git inside is given a stand-in for its signing program, which
// leaves the request in the private temporary folder, and cplat runs the real one.
import { mkdirSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../files/files.ts';
import { runCommand } from '../process/run.ts';
import { type GitSettings, type Setting, settingOf } from './git-settings.ts';

const PROGRAMS: Record<string, string> = { openpgp: 'gpg', x509: 'gpgsm', ssh: 'ssh-keygen' };
/** How git asks for a signature. Nothing else is passed on. */
const ASKS_TO_SIGN = /^(?:--status-fd=2\n-bsau\n[^\n]+|-Y\nsign\n-n\ngit\n-f\n[^\n]+(?:\n-U)?\n[^\n]+)$/;
const SIGNING_MS = 120_000;

export const STAND_IN = `#!/bin/sh
dir=$(mktemp -d "$CPLAT_SIGNING/XXXXXX") && mkfifo "$dir/exit" || exit
printf '%s\\n' "$@" >"$dir/arguments"
[ "$1" = -Y ] || cat >"$dir/input"
exec 3<>"$dir/exit"
mv "$dir" "$dir.request" && read -r code <&3 || exit
cat "$dir.request/output"; cat "$dir.request/errors" >&2; exit "$code"
`;

/** The program with which the operator signs commits, if they do. */
export function signingProgram(settings: GitSettings): string | undefined {
  if (!/^(?:true|yes|on|1)$/i.test(settingOf(settings, 'commit.gpgsign') ?? '')) return undefined;
  const format = settingOf(settings, 'gpg.format') ?? 'openpgp';
  const general = format === 'openpgp' ? settingOf(settings, 'gpg.program') : undefined;
  return settingOf(settings, `gpg.${format}.program`) ?? general ?? PROGRAMS[format];
}

export function signWith(standIn: string): Setting[] {
  return Object.keys(PROGRAMS).map((format) => [`gpg.${format}.program`, standIn]);
}

/** Answers the requests that appear in `folder`. `outside` says where a path that confined code names really is. */
export function serveSigning(folder: string, program: string, outside: (path: string) => string): Disposable {
  const answered = new Set<string>();
  async function answer(request: string): Promise<void> {
    const asked = readText(join(request, 'arguments'))?.trimEnd() ?? '';
    const options = { cwd: '/', input: readText(join(request, 'input')), captureStdout: true, timeoutMs: SIGNING_MS };
    const { stdout, output, passed } = ASKS_TO_SIGN.test(asked)
      ? await runCommand([program, ...asked.split('\n').map(outside)], options)
      : { stdout: '', output: 'In the sandbox, a key can only sign commits.\n', passed: false };
    writeFileSync(join(request, 'output'), stdout);
    writeFileSync(join(request, 'errors'), output);
    // Opened for reading too, or it would wait for ever on a command that has been ended.
    writeFileSync(join(request, 'exit'), passed ? '0\n' : '1\n', { flag: 'r+' });
  }
  mkdirSync(folder);
  const watcher = watch(folder, (_event, name) => {
    if (!name?.endsWith('.request') || answered.has(name)) return;
    answered.add(name);
    // The folder goes with the command that asked.
    answer(join(folder, name)).catch(() => {});
  });
  watcher.on('error', () => {});
  return { [Symbol.dispose]: () => watcher.close() };
}
