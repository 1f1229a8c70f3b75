import { patchBetween } from '../host/git/trees.ts';
import { joinFew, oneLine } from '../host/text/text.ts';
import type { Flag } from './proof.ts';

/** A flag, with the diff that goes with it still to be made. */
export interface Finding {
  kind: string;
  message: string;
  since?: string;
  paths?: string[];
}

const DIFF_CHARS = 6000;
/** Past this many, the messages alone say enough, and the ledger stays readable. */
export const MOST_DIFFS = 20;

export async function flagsFrom(cwd: string, head: string, findings: Finding[]): Promise<Flag[]> {
  const flags = new Map<string, Flag>();
  for (const { kind, message, since, paths = [] } of findings) {
    const wanted = since && paths.length > 0 && flags.size < MOST_DIFFS;
    flags.set(message, { kind, message, diff: wanted ? await shortDiff(cwd, since, head, paths) : '' });
  }
  return [...flags.values()];
}

export async function shortDiff(cwd: string, since: string, head: string, paths: string[]): Promise<string> {
  const whole = await patchBetween(cwd, since, head, paths.slice(0, 200));
  return whole.length > DIFF_CHARS ? `${whole.slice(0, whole.lastIndexOf('\n', DIFF_CHARS))}\n…` : whole;
}

/** The first few, for a message. */
export function shortList(words: Iterable<string>, most = 5): string {
  const distinct = Array.from(new Set(words), (word) => oneLine(word, 120));
  return joinFew(distinct, most);
}

export function namesOf(tests: { name: string }[]): string {
  return shortList(tests.map(({ name }) => `"${name}"`));
}
