#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { lazy } from './commands/lazy.js';
import { warn } from './commands/output.js';
import { registerPlayer } from './commands/player/register.js';
import { EXIT, messageOf, Refusal } from './host/errors.js';

const program = new Command('cplat')
  .description('Ships a spec unattended with Claude Code, and proves that it is done.')
  .version(CPLAT_VERSION)
  .showHelpAfterError('Add --help to see examples.')
  .exitOverride();

program
  .command('init')
  .description('Write cplat.yaml from what the project shows')
  .option('--force', 'replace an existing cplat.yaml')
  .option('--json', 'print the result as JSON')
  .addHelpText('before', 'Examples:\n  cplat init\n  cplat init --force    detect again, and replace the file\n')
  .action(lazy(async () => (await import('./commands/init.js')).init));

registerPlayer(program);

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.refused;
  warn(`cplat: ${messageOf(error)}`);
  return error instanceof Refusal ? EXIT.refused : EXIT.failed;
}

program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitCodeFor(error);
});
