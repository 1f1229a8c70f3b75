import { decode } from '../../host/files/files.ts';
import { fenceFor, shellQuote } from '../../host/text/text.ts';
import type { SpecLocation } from '../../units/source/locate.ts';
import { Branch } from '../branch/branch.ts';
import type { RunStore } from '../state/run-store.ts';

const LONGEST_OLD_SPEC = 30_000;

/** The goal of a run that changes what a landed one did. */
export const followUpGoal = (id: string, change: string): string => `Follow up ${id}: ${change}`;

export function followUpAdvice(id: string, change?: string): string {
  const reason = change === undefined || change.length > 200 ? '"<what to change>"' : shellQuote(change);
  return `To have it changed, in a new run that knows its spec: cplat deny ${id} --reason ${reason}`;
}

/** The spec of such a goal also quotes the old one, which a squashed run has left out of the tree. */
export async function withEarlierSpec(store: RunStore, argument: string, spec: SpecLocation): Promise<SpecLocation> {
  const id = /^Follow up (\S+): /.exec(argument)?.[1];
  const { ready, started, ended } = (id !== undefined && store.load(id)) || {};
  const heading = '\n## Earlier work\n';
  if (!ready || !started || ended?.state !== 'landed' || spec.content.includes(heading)) return spec;
  await using branch = new Branch(store.repository.root, started.branch);
  const file = await branch.objects.file(ready.commit, started.spec.path);
  const old = file ? decode(file.bytes).slice(0, LONGEST_OLD_SPEC).trim() : '';
  // In a code block, its criteria are not read as this run's.
  const fence = fenceFor(old);
  const section = [
    heading,
    `${id} has landed, from ${started.spec.path}. It still holds, except where the goal says otherwise.\n`,
    ...(old ? [`${fence}text`, old, `${fence}\n`] : []),
  ];
  return { ...spec, content: Buffer.concat([spec.content, Buffer.from(section.join('\n'))]) };
}
