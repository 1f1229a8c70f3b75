import { StringDecoder } from 'node:string_decoder';
import { runCommand } from '../process/run.ts';
import type { Secrets } from '../text/secrets.ts';
import { oneLine, shortSha } from '../text/text.ts';
import { tryGit } from './run.ts';

export interface Leak {
  commit: string;
  /** Undefined when it is in the commit's message. */
  file: string | undefined;
  /** The variable that it is the value of. */
  name: string;
}

const LOG =
  '-c core.quotePath=false log --reverse --cc --text -U0 --no-color --no-ext-diff --no-textconv --no-show-signature --no-prefix';
/** A longer line is searched in pieces, which overlap by more than any secret's line. */
const [LONGEST_LINE, OVERLAP] = [1 << 20, 1 << 13];

/**
 * The first commit of `head`, and of none of `known`, that adds one of the operator's secrets. A value that the first of
 * `known` already holds, as it may a placeholder from `.env.example`, is no secret.
 */
export async function findLeak(
  cwd: string,
  secrets: Secrets,
  head: string,
  known: string[],
): Promise<Leak | undefined> {
  if (secrets.credentials.size === 0) return undefined;
  const leaks = new Map<string, Leak>();
  const decoder = new StringDecoder();
  let [commit, file, pending]: [string, string | undefined, string] = ['', undefined, ''];
  const read = (line: string): void => {
    if (line.startsWith('\0\0')) [commit, file] = [line.slice(2), undefined];
    else if (/^(?:diff --|\+\+\+ )/.test(line)) file = line.replace(/^\+\+\+ |\t$/g, '');
    else if (file === undefined || /^ ?\+/.test(line))
      for (const [value, name] of secrets.credentials)
        if (line.includes(value) && !leaks.has(value)) leaks.set(value, { commit, file, name });
  };
  const range = ['--format=%x00%x00%H%n%B', '--ignore-missing', head, '--not', ...known, '--'];
  // Read as it comes: a change can be larger than memory.
  await runCommand(['git', ...LOG.split(' '), ...range], {
    cwd,
    childless: true,
    onOutput(chunk) {
      const lines = (pending + decoder.write(chunk)).split('\n');
      pending = lines.pop() ?? '';
      for (const line of lines) read(line);
      if (pending.length < LONGEST_LINE) return;
      read(pending);
      pending = pending.slice(0, 2) + pending.slice(-OVERLAP);
    },
  });
  for (const [value, leak] of leaks) {
    const search = ['grep', '--quiet', '--fixed-strings', '-f', '-', known[0] ?? '', '--'];
    if (!(await tryGit(cwd, search, { input: value })).passed) return leak;
  }
  return undefined;
}

export function describeLeak({ commit, file, name }: Leak): string {
  return `${file === undefined ? 'The message' : oneLine(file)} holds a secret, the value of ${name}, in commit ${shortSha(commit)}.`;
}
