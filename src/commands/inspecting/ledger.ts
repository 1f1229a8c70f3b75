import { EXIT, Refusal } from '../../host/errors.ts';
import type { LedgerEntry } from '../../ledger/entry.ts';
import type { FlatLedger } from '../../ledger/flat-ledger.ts';
import { endOfWholeLines } from '../../ledger/lines.ts';
import { type LedgerQuery, select, selectLast } from '../../ledger/query.ts';
import { runCalled } from '../../supervisor/state/run-names.ts';
import { sendLines, warn } from '../output.ts';
import { latestTask } from '../running/tasks.ts';
import { paintFor } from '../style.ts';
import { entryText } from './entry-text.ts';
import { nextLook } from './follow.ts';
import { type LedgerFlags, openLedger, readSince } from './ledger-input.ts';

/** Jobs and one-shot tasks go by their whole id; supervised runs also by number or slug. */
function runMeant(file: FlatLedger, name: string | undefined): string | undefined {
  if (name === undefined) {
    const supervised = runCalled(file);
    return supervised && (latestTask(file) ?? supervised);
  }
  const id = selectLast(file, { run: name }, 1).length > 0 ? name : runCalled(file, name);
  if (id !== undefined) return id;
  throw new Refusal(`The ledger has no run called "${name}".\nSee all that it holds: cplat ledger --all`);
}

export async function ledger(name: string | undefined, flags: LedgerFlags): Promise<number> {
  if (flags.all && name !== undefined) throw new Refusal(`Name a run or give --all, not both: cplat ledger ${name}`);
  const file = openLedger();
  const since = readSince(flags.since);
  const run = flags.all ? undefined : runMeant(file, name);
  const query: LedgerQuery = { run, since, unit: flags.unit, types: flags.type };
  const paint = paintFor(process.stdout);
  let shown = 0;
  const format = (entry: LedgerEntry): string => {
    shown++;
    return flags.json ? JSON.stringify(entry) : entryText(entry, paint, { withRun: run === undefined });
  };
  let offset = 0;
  function* unread(): Generator<LedgerEntry> {
    // A ledger that has shrunk was rewritten, and is read again from its start.
    offset = yield* select(file, query, file.end() < offset ? 0 : offset);
  }
  function last(count: number): LedgerEntry[] {
    for (;;) {
      offset = endOfWholeLines(file.path);
      const entries = count > 0 ? selectLast(file, query, count) : [];
      // An entry that came meanwhile would be shown again by the next look.
      if (!flags.follow || offset === endOfWholeLines(file.path)) return entries;
    }
  }

  if (name === undefined && run !== undefined && !flags.json && process.stdout.isTTY)
    warn(`${run}, the latest run. For every run and job: cplat ledger --all`);
  let wanted = await sendLines(flags.lines === undefined ? unread() : last(flags.lines), format);
  while (wanted && flags.follow) {
    await nextLook();
    wanted = await sendLines(unread(), format);
  }
  if (shown === 0 && flags.lines !== 0 && !flags.json)
    warn(file.end() === 0 ? 'The ledger is empty.' : 'No entry matches.');
  return EXIT.done;
}
