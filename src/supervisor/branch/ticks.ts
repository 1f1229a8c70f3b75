import { isUtf8 } from 'node:buffer';
import { unlessRefused } from '../../host/errors.ts';
import { isSameItem } from '../../units/source/list.ts';
import { partsIn, readSource, tickItems } from '../../units/source/source.ts';
import type { RunFacts } from '../run.ts';

/**
 * The operator's version of a task list, with the ticks that it has at `head`. git would see a conflict wherever they added
 * a line next to a ticked one. Undefined unless ticks are all that the branch changed since the run began or last merged.
 */
export async function withOurTicks(
  { branch, history, ready, source }: RunFacts,
  path: string,
  commits: { head: string; shared: string },
  theirs: Buffer | undefined,
): Promise<string | undefined> {
  const part = partsIn(history.started.spec).find((each) => each.path === path);
  if (!part || !theirs || !isUtf8(theirs) || source.format === 'spec') return undefined;
  // Not `objects.text`, which would drop a byte order mark.
  const textAt = async (commit: string): Promise<string> =>
    (await branch.objects.file(commit, path))?.bytes.toString() ?? '';
  const [ours, ...ancestors] = [await textAt(commits.head), await textAt(commits.shared), await textAt(ready.commit)];
  return unlessRefused(() => {
    const done = readSource(part, ours).items.filter((item) => item.done);
    const ids = done.map(({ id }) => id);
    const ancestor = ancestors.find((text) => text && tickItems(part, text, ids) === ours);
    if (ancestor === undefined) return undefined;
    // An item that was done before, and is open in theirs, has been reopened on purpose.
    const wereOpen = new Set(readSource(part, ancestor).items.flatMap((item) => (item.done ? [] : item.id)));
    const ticked = new Map(done.filter(({ id }) => wereOpen.has(id)).map((item) => [item.id, item]));
    const text = theirs.toString();
    const due = readSource(part, text).items.flatMap((item) => (isSameItem(item, ticked.get(item.id)) ? item.id : []));
    return tickItems(part, text, due);
  });
}
