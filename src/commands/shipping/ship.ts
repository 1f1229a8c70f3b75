import { EXIT } from '../../host/errors.ts';
import { oneLine, plural } from '../../host/text/text.ts';
import type { RunCommand } from '../../ledger/run-events.ts';
import { describeBudget } from '../../supervisor/budget.ts';
import { launchSpec } from '../../supervisor/start/enter.ts';
import { type Preview, preview } from '../../supervisor/start/preview.ts';
import { readRequest } from '../../supervisor/start/request.ts';
import { kindOf } from '../../units/unit.ts';
import { print, printJson } from '../output.ts';
import { openStore } from '../store.ts';
import { describeGates, describeRoute, table } from './banner.ts';
import { type RunFlags, typedOptions } from './flags.ts';
import { runInTerminal } from './in-terminal.ts';
import { resolveIssue } from './issue.ts';

export async function runSpec(
  command: RunCommand,
  argument: string,
  flags: RunFlags,
  cwd = process.cwd(),
): Promise<number> {
  const store = openStore();
  const request = await readRequest(store, await resolveIssue(store, argument, flags), cwd);
  flags.after &&= store.resolve(flags.after);
  if (flags.detach && !flags.dryRun) {
    const { detach, queueSpec } = await import('../queue/add.ts');
    return detach([await queueSpec(command, request, flags)], flags);
  }
  if (!flags.dryRun) return runInTerminal(flags, (launch) => launchSpec({ ...launch, command }, request));
  const plan = await preview(store, request, typedOptions(flags));
  if (flags.json) printJson(plan);
  else print(describePreview(command, plan));
  return EXIT.done;
}

function describePreview(
  command: RunCommand,
  { run, branch, base, pr, units, done, budget, setup, gates, gatesPending, gaps, source }: Preview,
): string {
  const finished = source.items.filter((item) => item.done).length;
  const noun =
    source.format === 'spec'
      ? plural(source.items.length, 'criterion', 'criteria')
      : `${plural(source.items.length, 'item')}, ${finished} done`;
  const unplanned = units.length > 0 && !units.some((unit) => kindOf(unit) === 'task');
  const rows = table([
    ['spec', `${source.path} (${source.format}: ${noun})`],
    ['branch', describeRoute(branch, base, pr)],
    ['setup', setup],
    ['gates', describeGates(gates, gatesPending)],
    ['ungated', gaps?.join('\n')],
    ['budget', describeBudget(budget)],
    [
      'items',
      source.items.map((item) => `[${item.done ? 'x' : ' '}] ${oneLine(`${item.id} ${item.title}`, 64)}`).join('\n') ||
        (units.length > 0 ? 'none: it needs planning' : 'none'),
    ],
    ['left out', source.leftOut.join('\n') || undefined],
    [
      'units',
      units
        .map((unit) =>
          done.includes(unit)
            ? `${unit} (done)`
            : unit === 'red-tests' && unplanned
              ? `${unit}\n(a unit for each task of the plan)`
              : unit,
        )
        .join('\n') || 'none: there is nothing to do',
    ],
  ]);
  return `cplat ${command} ${run} (dry run: nothing was spent or changed)\n${rows}`;
}

export function ship(argument: string, flags: RunFlags): Promise<number> {
  return runSpec('ship', argument, flags);
}

export function build(argument: string, flags: RunFlags): Promise<number> {
  return runSpec('build', argument, flags);
}
