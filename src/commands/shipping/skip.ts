import { EXIT, Refusal } from '../../host/errors.ts';
import { taskUnit } from '../../units/unit.ts';
import { print, printJson } from '../output.ts';
import { openStore } from '../store.ts';

/** Only the wish is recorded here. The supervisor acts on it between sessions, now or when the run is resumed. */
export function skip(name: string, { run, json }: { run?: string; json?: boolean }): number {
  const store = openStore();
  const { id, listing, checkpoints, ended } = store.find(run);
  const open = (listing?.units ?? []).filter((unit) => !checkpoints.has(unit) && unit !== 'plan' && unit !== 'land');
  const unit = [name, taskUnit(name)].find((candidate) => open.includes(candidate));
  if (!unit) {
    const why =
      checkpoints.has(name) || checkpoints.has(taskUnit(name))
        ? 'is already done'
        : 'is not a unit that can be skipped';
    throw new Refusal(
      `${name} ${why}.\n${open.length > 0 ? `These can: ${open.slice(0, 30).join(', ')}` : `See the units: cplat status ${id}`}`,
    );
  }
  const entry = store.ledger.append({ run: id, type: 'skip', unit });
  const running = !ended && store.supervisorPid(id) !== undefined;
  if (json) printJson(entry);
  else
    print(
      `Skipping ${unit === 'verification' ? 'the review; the gates still run' : unit}.\n${running ? 'It takes effect when the current session ends.' : `Next: cplat resume ${id}`}`,
    );
  return EXIT.done;
}
