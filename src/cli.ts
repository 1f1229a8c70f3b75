#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { registerInspecting } from './commands/inspecting/register.js';
import { examples, lazy } from './commands/lazy.js';
import { warn } from './commands/output.js';
import { registerPlayer } from './commands/player/register.js';
import { registerShipping } from './commands/shipping/register.js';
import { registerSteering } from './commands/steering/register.js';
import { registerUpkeep } from './commands/upkeep/register.js';
import { codeOf, EXIT, messageOf, Refusal } from './host/errors.js';

const program = new Command('cplat')
  .description('Ships a spec unattended with Claude Code, and proves that it is done.')
  .version(CPLAT_VERSION)
  .showHelpAfterError('Add --help to see examples.')
  .addHelpText(
    'before',
    examples(
      'cplat ship "add CSV export"     plan it, prove it, and ask before it lands',
      'cplat ship 007 --yes            ship docs/specs/007-*/spec.md unattended',
      'cplat status --watch            follow it from another terminal',
    ),
  )
  // Each command's own help has its arguments and options; here they would push the summaries past 80 columns.
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .exitOverride();

registerShipping(program);
registerSteering(program);
registerInspecting(program);

program.commandsGroup('Set up:');
program
  .command('init')
  .summary('write cplat.yaml from what the project shows')
  .option('--force', 'replace an existing cplat.yaml')
  .option('--json', 'print the result as JSON')
  .addHelpText('before', 'Examples:\n  cplat init\n  cplat init --force    detect again, and replace the file\n')
  .action(lazy(async () => (await import('./commands/init.js')).init));
registerUpkeep(program);
program.helpCommand('help [command]', "show a command's examples and options");

program.commandsGroup('Bounded pipelines, for CI and servers:');
registerPlayer(program);

program
  .command('reap <owner> <groups>', { hidden: true })
  .action(lazy(async () => (await import('./commands/reap.js')).reap));

// A reader that has gone, such as `head` or a closed terminal, must not take a run down with it.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.refused;
  warn(`cplat: ${messageOf(error)}`);
  if (codeOf(error) === 'ENOSPC') warn('The disk is full. Free some space, then type the same command again.');
  return error instanceof Refusal ? EXIT.refused : EXIT.failed;
}

program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitCodeFor(error);
});
