import { EXIT, Refusal } from '../../host/errors.ts';
import { everyStanding } from '../../supervisor/state/every-run.ts';
import { noSuchRun } from '../../supervisor/state/run-names.ts';
import type { RunStore } from '../../supervisor/state/run-store.ts';
import { liveStatus, recallStanding, statusOf } from '../../supervisor/state/status.ts';
import { send } from '../output.ts';
import { withTasks } from '../running/tasks.ts';
import { openStore } from '../store.ts';
import { paintFor, widthOf } from '../style.ts';
import { type Layout, runsText, statusText } from './status-text.ts';
import type { View } from './watch.ts';

interface StatusFlags {
  all?: boolean;
  watch?: boolean;
  json?: boolean;
}

function oneRun(store: RunStore, name: string | undefined): () => View {
  const id = store.resolve(name);
  return () => {
    const standing = recallStanding(store, id);
    if (!standing) throw noSuchRun(id);
    const data = statusOf(store, standing);
    return { data, runs: [data], text: (layout) => statusText(data, layout) };
  };
}

function allRuns(store: RunStore): () => View {
  return () => {
    const runs = withTasks(
      store.ledger,
      everyStanding(store).map((standing) => liveStatus(store, standing)),
    );
    const text = (layout: Layout): string =>
      runs.length === 0 ? noSuchRun(undefined).message : runsText(runs, layout).slice(0, layout.height).join('\n');
    return { data: runs, runs, text };
  };
}

export async function status(name: string | undefined, flags: StatusFlags): Promise<number> {
  if (flags.all && name !== undefined) throw new Refusal(`Name a run or give --all, not both: cplat status ${name}`);
  const store = openStore();
  const look = flags.all ? allRuns(store) : oneRun(store, name);
  if (flags.watch) return (await import('./watch.ts')).watch(store, look, flags.json === true);
  const { data, text } = look();
  const layout = { paint: paintFor(process.stdout), width: widthOf(process.stdout) };
  await send(`${flags.json ? JSON.stringify(data) : text(layout)}\n`);
  return EXIT.done;
}
