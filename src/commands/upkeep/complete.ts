import type { Argument, Command, Option } from 'commander';
import { EXIT } from '../../host/errors.ts';
import { runEventSchema } from '../../ledger/run-events.ts';
import { everyStanding } from '../../supervisor/state/every-run.ts';
import { recallStanding } from '../../supervisor/state/status.ts';
import { namesIn, SPECS } from '../../units/source/folders.ts';
import { print } from '../output.ts';
import { openStore } from '../store.ts';

/** bash puts an answer on the command line as it is, so only names that need no quotes are offered. */
const PLAIN_WORD = /^[\p{L}\p{N}_@%+=:,./-]+$/u;

/** What an argument or an option's value can be, by its name. `run` is the run typed so far. */
function valuesOf(slot: Argument | Option | undefined, run: string | undefined): string[] {
  if (slot?.argChoices) return slot.argChoices;
  switch (slot?.name()) {
    case 'run':
      return everyStanding(openStore()).map(({ status }) => status.run);
    case 'unit': {
      const store = openStore();
      return recallStanding(store, store.resolve(run))?.status.units.map(({ id }) => id) ?? [];
    }
    case 'spec':
      return namesIn(`${openStore().repository.root}/${SPECS}`);
    case 'ship|build':
      return ['ship', 'build'];
    case 'type':
      return runEventSchema.options.map(({ shape }) => shape.type.value);
    default:
      return [];
  }
}

function candidates(program: Command, typed: string[], word: string): string[] {
  let command = program;
  let awaiting: Option | undefined;
  let run: string | undefined;
  let position = 0;
  const argument = (): Argument | undefined =>
    command.registeredArguments[position] ?? command.registeredArguments.find(({ variadic }) => variadic);
  for (const earlier of typed) {
    const child = position === 0 && command.commands.find((other) => other.name() === earlier);
    if (awaiting) [run, awaiting] = [awaiting.name() === 'run' ? earlier : run, undefined];
    else if (earlier.startsWith('-'))
      awaiting = command.options.find(({ long, short, required }) => required && [long, short].includes(earlier));
    else if (child) command = child;
    else [run, position] = [['run', 'spec'].includes(argument()?.name() ?? '') ? earlier : run, position + 1];
  }
  const help = command.createHelp();
  if (awaiting) return valuesOf(awaiting, run);
  if (word.startsWith('-')) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  const commands = position === 0 ? help.visibleCommands(command).map((child) => child.name()) : [];
  return [
    ...commands,
    ...(command.name() === 'ledger' && position === 0 ? ['stats'] : []),
    ...valuesOf(argument(), run),
  ];
}

/** Called by the shell with the words after `cplat`, the last of which is being typed. It ignores a refusal. */
export function complete(words: string[], _: unknown, { parent }: Command): number {
  const word = words.at(-1) ?? '';
  for (const candidate of parent ? candidates(parent, words.slice(0, -1), word) : []) {
    if (candidate.startsWith(word) && PLAIN_WORD.test(candidate)) print(candidate);
  }
  return EXIT.done;
}
